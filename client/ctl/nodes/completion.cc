#include "client/ctl/nodes/completion.h"

#include <algorithm>

#include "client/ctl/nodes/node_command.h"

namespace zkgate::ctl {
namespace {

std::vector<std::string> CompletePath(Context& context, const std::string& word, bool descend) {
  const absl::StatusOr<client::Client> client = context.Connect();
  if (!client.ok()) return {};
  const client::Nodes nodes(*client);
  const std::string directory = word.substr(0, word.rfind('/') + 1);
  const absl::StatusOr<v1::ListResponse> list = nodes.List(WithoutTrailingSlash(directory));
  if (!list.ok()) return {};
  std::vector<std::string> paths;
  for (const std::string& name : list->children()) {
    if ((directory + name).starts_with(word)) paths.push_back(directory + name);
  }
  if (paths.size() != 1) return paths;
  const absl::StatusOr<v1::NodeStat> stat = nodes.Stat(paths[0]);
  if (descend || (stat.ok() && stat->num_children() > 0)) paths[0] += '/';
  return paths;
}

}  // namespace

std::vector<std::string> Completions(const Commands& commands, Context& context,
                                     const std::vector<std::string>& before,
                                     const std::string& word) {
  if (!before.empty() && before.front() != "help") {
    if (!word.empty() && !word.starts_with('/')) return {};
    return CompletePath(context, word.empty() ? "/" : word, /*descend=*/before.front() == "create");
  }
  std::vector<std::string> names = {"help"};
  for (const Commands::Entry& entry : commands.entries()) names.push_back(entry.name);
  std::erase_if(names, [&word](const std::string& name) { return !name.starts_with(word); });
  std::ranges::sort(names);
  return names;
}

}  // namespace zkgate::ctl
