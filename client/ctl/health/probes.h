#ifndef ZKGATE_CLIENT_CTL_HEALTH_PROBES_H_
#define ZKGATE_CLIENT_CTL_HEALTH_PROBES_H_

#include <functional>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "client/ctl/frame/endpoint.h"

namespace zkgate::ctl {

// One health check, on a connection of its own. It blocks, and an error says why it failed.
using Probe = std::function<absl::Status(absl::Duration timeout)>;

// `text` is KIND[://[HOST:PORT][/PATH]], where KIND is tcp, http or grpc, and a gRPC path is the
// service to ask about. Without HOST:PORT it checks `member`.
absl::StatusOr<Probe> ParseProbe(absl::string_view text, const Endpoint& member);

}  // namespace zkgate::ctl

#endif  // ZKGATE_CLIENT_CTL_HEALTH_PROBES_H_
