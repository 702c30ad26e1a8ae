#ifndef ZKGATE_SERVER_CORE_NODES_REQUESTS_H_
#define ZKGATE_SERVER_CORE_NODES_REQUESTS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "server/core/options.h"
#include "server/core/zookeeper_port.h"
#include "zkgate/v1/nodes.pb.h"

// Turns the messages of the Nodes service into ZooKeeper's terms, checked, and back.
namespace zkgate::core {

struct Guard {
  std::string lock;  // Its path. Empty for no guard.
  int64_t fencing_token = 0;
};

absl::StatusOr<Guard> ReadGuard(const Options& options, const v1::Guard& guard);

template <typename Request>
absl::StatusOr<Guard> GuardOf(const Options& options, const Request& request) {
  return request.has_guard() ? ReadGuard(options, request.guard()) : Guard{};
}

// These serve a request and the operation of the same name alike.
template <typename Message>
ZkOp CreateOp(const Message& message) {
  return {
      .type = ZkOp::Type::kCreate,
      .path = message.path(),
      .data = message.data(),
      .mode = message.sequential() ? CreateMode::kPersistentSequential : CreateMode::kPersistent};
}
template <typename Message>
ZkOp VersionedOp(ZkOp::Type type, const Message& message, const std::string& data = "") {
  return {.type = type,
          .path = message.path(),
          .data = data,
          .version = message.has_version() ? message.version() : kAnyVersion};
}

// What ZooKeeper appends to a sequential node's path.
inline constexpr size_t kSequenceBytes = 10;
bool IsSequential(const ZkOp& op);

// Whether a client may ask for `op`.
absl::Status CheckOp(const Options& options, const ZkOp& op);
absl::StatusOr<std::vector<ZkOp>> ReadOperations(const Options& options,
                                                 const v1::TransactRequest& request);

// No less than `op` takes in a request.
size_t RequestBytes(const Options& options, const ZkOp& op);

absl::Status Protected(absl::string_view path);
absl::Status OutcomeUnknown(absl::string_view cause);
absl::Status CheckChildCount(const Options& options, absl::string_view path, size_t children);
// ZooKeeper's answer to a client's read or write, as an error.
absl::Status ReadError(ZkCode code, absl::string_view path);
absl::Status WriteError(ZkCode code, const ZkOp& op);
absl::Status InOperation(size_t index, const absl::Status& status);

void FillStat(const Stat& stat, v1::NodeStat* out);

}  // namespace zkgate::core

#endif  // ZKGATE_SERVER_CORE_NODES_REQUESTS_H_
