#ifndef ZKGATE_CLIENT_CTL_NODES_SHELL_H_
#define ZKGATE_CLIENT_CTL_NODES_SHELL_H_

#include "client/ctl/frame/command.h"
#include "client/ctl/nodes/jobs.h"

namespace zkgate::ctl {

// Adds ZooKeeper's commands. `jobs` must outlive `commands`.
void AddNodeCommands(Commands& commands, Jobs& jobs);

// Runs the commands that stdin has, one a line, and returns the exit code of the last.
Outcome RunShell(Commands commands, Context& context, Jobs& jobs);

}  // namespace zkgate::ctl

#endif  // ZKGATE_CLIENT_CTL_NODES_SHELL_H_
