#ifndef ZKGATE_CLIENT_CTL_COMMANDS_HOLDER_H_
#define ZKGATE_CLIENT_CTL_COMMANDS_HOLDER_H_

#include <string>
#include <vector>

#include "client/ctl/frame/context.h"
#include "client/ctl/frame/outcome.h"
#include "zkgate/client/lock.h"

namespace zkgate::ctl {

struct HoldRequest {
  std::string name;
  client::LockOptions options;
  std::vector<std::string> command;
  // What a holder is said to be doing.
  std::string verb = "holding";
};

// Waits for a lock, and holds it while the command runs or, with no command, until interrupted.
Outcome HoldLock(Context& context, HoldRequest request);

}  // namespace zkgate::ctl

#endif  // ZKGATE_CLIENT_CTL_COMMANDS_HOLDER_H_
