#ifndef ZKGATE_CLIENT_CTL_FRAME_ENDPOINT_H_
#define ZKGATE_CLIENT_CTL_FRAME_ENDPOINT_H_

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"

namespace zkgate::ctl {

struct Endpoint {
  // HOST:PORT, with an IPv6 address in brackets.
  static absl::StatusOr<Endpoint> Parse(absl::string_view text);

  // The same form, or the host alone if the port is zero.
  std::string ToString() const;

  std::string host;
  uint32_t port = 0;
};

}  // namespace zkgate::ctl

#endif  // ZKGATE_CLIENT_CTL_FRAME_ENDPOINT_H_
