#include "tests/faults/timing.h"

#include <algorithm>

#include "absl/flags/flag.h"

ABSL_FLAG(absl::Duration, zookeeper_tick, absl::Seconds(2), "ZooKeeper's tickTime");
ABSL_FLAG(absl::Duration, session_timeout, absl::Seconds(30), "Of the gateways");
ABSL_FLAG(absl::Duration, lease, absl::Seconds(10), "Of the clients; a crowd may have none (0s)");

namespace zkgate::test {

Timing Timing::FromFlags() {
  return {.tick = absl::GetFlag(FLAGS_zookeeper_tick),
          .session_timeout = absl::GetFlag(FLAGS_session_timeout),
          .lease = absl::GetFlag(FLAGS_lease)};
}

std::vector<std::string> Timing::GatewayFlags() const {
  return {"--zookeeper_tick=" + absl::FormatDuration(tick),
          "--session_timeout=" + absl::FormatDuration(session_timeout),
          "--drain_timeout=" + absl::FormatDuration(std::max(lease / 2, session_timeout / 6)),
          "--heartbeat=" + absl::FormatDuration(session_timeout / 2)};
}

}  // namespace zkgate::test
