#ifndef ZKGATE_CLIENT_CTL_NODES_NODE_COMMAND_H_
#define ZKGATE_CLIENT_CTL_NODES_NODE_COMMAND_H_

#include <cstdint>
#include <optional>
#include <string>

#include "client/ctl/frame/command.h"
#include "client/ctl/nodes/format.h"
#include "client/ctl/nodes/jobs.h"
#include "zkgate/client/nodes.h"

namespace zkgate::ctl {

inline constexpr char kNodeGroup[] = "Nodes";

// A command on one path, which may be guarded by a lock.
class NodeCommand : public Command {
 public:
  explicit NodeCommand(Jobs* jobs) : jobs_(*jobs) {}

  void Declare(Syntax& syntax) final;
  Outcome Run(Context& context) final;

 protected:
  // Declares what follows the path.
  virtual void DeclareOwn(Syntax& syntax) = 0;
  virtual Outcome RunOn(const client::Nodes& nodes) = 0;

  NodeFormat& format() { return format_; }
  const std::string& path() const { return format_.path; }
  bool guarded() const { return guard_.has_value(); }
  Jobs& jobs() { return jobs_; }

 private:
  absl::StatusOr<int64_t> Token() const;

  Jobs& jobs_;
  NodeFormat format_;
  std::optional<std::string> guard_;
  std::optional<int64_t> token_;
};

// "/a/" is "/a" to a command that only reads. To one that writes it is an error, as it may well be
// "/a/$NAME" with NAME unset.
std::string WithoutTrailingSlash(std::string path);

void AddNodeReadCommands(Commands& commands, Jobs& jobs);
void AddNodeWriteCommands(Commands& commands, Jobs& jobs);

}  // namespace zkgate::ctl

#endif  // ZKGATE_CLIENT_CTL_NODES_NODE_COMMAND_H_
