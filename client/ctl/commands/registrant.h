#ifndef ZKGATE_CLIENT_CTL_COMMANDS_REGISTRANT_H_
#define ZKGATE_CLIENT_CTL_COMMANDS_REGISTRANT_H_

#include <optional>
#include <string>
#include <vector>

#include "client/ctl/frame/context.h"
#include "client/ctl/frame/outcome.h"
#include "client/ctl/health/monitor.h"
#include "zkgate/v1/coordination.pb.h"

namespace zkgate::ctl {

struct MembershipRequest {
  std::string service;
  v1::Member member;
  std::optional<absl::Duration> lease;
  // Null for no health check.
  Probe probe;
  HealthPolicy health;
  // After a signal to stop, how long the member is draining before the signal takes effect.
  absl::Duration drain = absl::Seconds(1);
  std::vector<std::string> command;
};

// Keeps a member in a service while the command runs or, with no command, until interrupted.
Outcome KeepRegistered(Context& context, const MembershipRequest& request);

}  // namespace zkgate::ctl

#endif  // ZKGATE_CLIENT_CTL_COMMANDS_REGISTRANT_H_
