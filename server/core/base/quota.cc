#include "server/core/base/quota.h"

#include "server/core/base/status.h"

namespace zkgate::core {

absl::StatusOr<Ticket> Quota::TakePathBytes(size_t bytes) const {
  const size_t most = options_->max_path_bytes_per_connection;
  if (connection_->path_bytes + bytes > most) {
    return OverLimit("the size of this connection's paths in ZooKeeper", most,
                     "max_path_bytes_per_connection");
  }
  connection_->path_bytes += bytes;
  return MakeTicket([connection = connection_, bytes] { connection->path_bytes -= bytes; });
}

absl::StatusOr<Ticket> Quota::TakeBuffer(const void* buffer, size_t bytes) const {
  const size_t most = options_->max_buffered_bytes_per_connection;
  if (!connection_->buffer_users.contains(buffer)) {
    if (connection_->buffered_bytes + bytes > most) {
      return OverLimit("the size of this connection's unread and unfinished messages", most,
                       "max_buffered_bytes_per_connection");
    }
    connection_->buffered_bytes += bytes;
  }
  ++connection_->buffer_users[buffer];
  return MakeTicket([connection = connection_, buffer, bytes] {
    if (--connection->buffer_users[buffer] > 0) return;
    connection->buffer_users.erase(buffer);
    connection->buffered_bytes -= bytes;
  });
}

absl::StatusOr<Quota> Quotas::OpenStream(const std::string& peer) {
  if (streams_ >= options_.max_streams) {
    return OverLimit("the number of streams", options_.max_streams, "max_streams");
  }
  auto& entry = connections_[peer];
  if (entry == nullptr) entry = std::make_unique<Quota::Connection>();
  if (entry->streams >= options_.max_streams_per_connection) {
    return OverLimit("the number of streams on this connection",
                     options_.max_streams_per_connection, "max_streams_per_connection");
  }
  ++streams_;
  ++entry->streams;
  Quota quota;
  quota.options_ = &options_;
  quota.connection_.reset(entry.get(), [this, peer](Quota::Connection* connection) {
    --streams_;
    if (--connection->streams == 0) connections_.erase(peer);
  });
  return quota;
}

}  // namespace zkgate::core
