#ifndef ZKGATE_SERVER_CORE_BASE_QUOTA_H_
#define ZKGATE_SERVER_CORE_BASE_QUOTA_H_

#include <memory>
#include <string>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "server/core/base/signal.h"
#include "server/core/options.h"

namespace zkgate::core {

class Quotas;

// A stream's claim on its connection's share of the gateway. The stream counts as open for as long
// as a copy of this, or a ticket from it, lasts.
class Quota {
 public:
  // For paths that it keeps in ZooKeeper.
  absl::StatusOr<Ticket> TakePathBytes(size_t bytes) const;
  // For a message that is held for it. Streams that share a `buffer` pay for it once.
  absl::StatusOr<Ticket> TakeBuffer(const void* buffer, size_t bytes) const;

 private:
  friend class Quotas;

  struct Connection {
    size_t streams = 0;
    size_t path_bytes = 0;
    size_t buffered_bytes = 0;
    absl::flat_hash_map<const void*, size_t> buffer_users;
  };

  const Options* options_ = nullptr;
  std::shared_ptr<Connection> connection_;
};

// Keeps one connection from taking all that the gateway has. It must outlive its quotas.
class Quotas {
 public:
  explicit Quotas(const Options& options) : options_(options) {}

  absl::StatusOr<Quota> OpenStream(const std::string& peer);

 private:
  const Options& options_;
  size_t streams_ = 0;
  absl::flat_hash_map<std::string, std::unique_ptr<Quota::Connection>> connections_;
};

}  // namespace zkgate::core

#endif  // ZKGATE_SERVER_CORE_BASE_QUOTA_H_
