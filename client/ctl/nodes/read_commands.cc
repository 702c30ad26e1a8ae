// `ls`, `get` and `stat`.

#include <string>
#include <vector>

#include "client/ctl/frame/output.h"
#include "client/ctl/frame/signals.h"
#include "client/ctl/nodes/node_command.h"
#include "client/ctl/nodes/tree.h"
#include "client/ctl/nodes/watches.h"

namespace zkgate::ctl {
namespace {

class ReadCommand : public NodeCommand {
 public:
  using NodeCommand::NodeCommand;

 protected:
  void DeclareWatch(Syntax& syntax) {
    syntax.Flag("-w,--watch", &watch_, "Print it again after each change, until Ctrl-C");
  }
  void DeclareStat(Syntax& syntax) {
    syntax.Flag("-s,--stat", &format().with_stat, "Print the node's stat too");
  }

  virtual NodeAspect aspect() const = 0;
  virtual absl::StatusOr<std::string> Read(const client::Nodes& nodes) = 0;

 private:
  Outcome RunOn(const client::Nodes& nodes) final {
    format().path = WithoutTrailingSlash(path());
    if (watch_ && guarded()) return absl::InvalidArgumentError("a watch cannot have a --guard");
    if (watch_) return jobs().Run(MakeWatchJob(nodes, aspect(), format(), jobs().in_shell()));
    const absl::StatusOr<std::string> text = Read(nodes);
    if (!text.ok()) return text.status();
    Print(*text);
    return kExitOk;
  }

  bool watch_ = false;
};

class LsCommand : public ReadCommand {
 public:
  using ReadCommand::ReadCommand;

 private:
  void DeclareOwn(Syntax& syntax) override {
    DeclareStat(syntax);
    DeclareWatch(syntax);
    syntax.Flag("-R,--recursive", &recursive_, "Print the path of every node in the tree");
  }

  NodeAspect aspect() const override {
    return recursive_ ? NodeAspect::kTree : NodeAspect::kChildren;
  }

  absl::StatusOr<std::string> Read(const client::Nodes& nodes) override {
    if (recursive_) return ReadTree(nodes);
    const absl::StatusOr<v1::ListResponse> list = nodes.List(path());
    if (!list.ok()) return list.status();
    return format().Children(list->children(), list->stat());
  }

  absl::StatusOr<std::string> ReadTree(const client::Nodes& nodes) {
    const Signals signals;
    const auto paths = ListTree(
        path(), [&](const std::string& directory) -> absl::StatusOr<std::vector<TreeChild>> {
          if (const int signal = signals.stop_signal(); signal != 0) {
            return WithExitCode(absl::CancelledError("interrupted"), kExitBySignal + signal);
          }
          const absl::StatusOr<v1::ListResponse> list = nodes.ListWithStats(directory);
          if (!list.ok()) return list.status();
          std::vector<TreeChild> children;
          children.reserve(list->children().size());
          for (int i = 0; i < list->children_size(); ++i) {
            children.push_back({list->children(i), list->child_stats(i).num_children() > 0});
          }
          return children;
        });
    if (!paths.ok()) return paths.status();
    return format().Tree(*paths);
  }

  bool recursive_ = false;
};

class GetCommand : public ReadCommand {
 public:
  using ReadCommand::ReadCommand;

 private:
  void DeclareOwn(Syntax& syntax) override {
    DeclareStat(syntax);
    DeclareWatch(syntax);
    syntax.Flag("--raw", &format().raw, "Print exactly the node's bytes, with no line end");
    syntax.AtMostOne({"--raw", "--stat"});
    syntax.AtMostOne({"--raw", "--json"});
    syntax.details = "On a terminal, control characters and bytes that are not UTF-8 are escaped.";
  }

  NodeAspect aspect() const override { return NodeAspect::kData; }

  absl::StatusOr<std::string> Read(const client::Nodes& nodes) override {
    const absl::StatusOr<v1::GetResponse> node = nodes.Get(path());
    if (!node.ok()) return node.status();
    return format().Data(node->data(), node->stat());
  }
};

class StatCommand : public ReadCommand {
 public:
  using ReadCommand::ReadCommand;

 private:
  void DeclareOwn(Syntax& syntax) override { DeclareWatch(syntax); }

  NodeAspect aspect() const override { return NodeAspect::kStat; }

  absl::StatusOr<std::string> Read(const client::Nodes& nodes) override {
    const absl::StatusOr<v1::NodeStat> stat = nodes.Stat(path());
    if (!stat.ok()) return stat.status();
    return format().Stat(*stat);
  }
};

}  // namespace

void AddNodeReadCommands(Commands& commands, Jobs& jobs) {
  commands.Add<LsCommand>(kNodeGroup, "ls", "List a node's children", &jobs);
  commands.Add<GetCommand>(kNodeGroup, "get", "Print a node's data", &jobs);
  commands.Add<StatCommand>(kNodeGroup, "stat", "Print a node's versions, times and sizes", &jobs);
}

}  // namespace zkgate::ctl
