#ifndef ZKGATE_CLIENT_SRC_NODES_REQUEST_H_
#define ZKGATE_CLIENT_SRC_NODES_REQUEST_H_

#include <optional>
#include <string>

#include "client/src/runtime.h"
#include "zkgate/v1/nodes.pb.h"

namespace zkgate::client::internal {

template <typename Request>
absl::Status SetGuard(const std::optional<v1::Guard>& guard, Request& request) {
  if (!guard) return absl::OkStatus();
  *request.mutable_guard() = *guard;
  return CheckText("guard.name", guard->name());
}

// Sets the fields that the calls on one node share.
template <typename Request>
absl::Status Address(const std::string& path, const std::optional<v1::Guard>& guard,
                     Request& request) {
  request.set_path(path);
  absl::Status status = CheckText("path", path);
  status.Update(SetGuard(guard, request));
  return status;
}

}  // namespace zkgate::client::internal

#endif  // ZKGATE_CLIENT_SRC_NODES_REQUEST_H_
