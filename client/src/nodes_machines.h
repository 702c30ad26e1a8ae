#ifndef ZKGATE_CLIENT_SRC_NODES_MACHINES_H_
#define ZKGATE_CLIENT_SRC_NODES_MACHINES_H_

#include <cstdint>
#include <string>

#include "client/src/unary_machine.h"
#include "client/src/watch_machine.h"
#include "zkgate/v1/nodes.pb.h"

namespace zkgate::client::internal {

// A write that is given up has an unknown outcome, so it is worth waiting longer for than a read.
inline constexpr absl::Duration kWriteExtraTime = absl::Seconds(5);

class NodeWatchMachine final : public WatchMachine {
 public:
  NodeWatchMachine(Link& link, v1::WatchRequest request, const Timing& timing = {});

  // Its `stale` is unset.
  const v1::WatchResponse& state() const { return state_; }

 private:
  const google::protobuf::MessageLite& Request() override { return request_; }
  bool Parse(absl::string_view bytes, Header& header) override;
  bool Apply() override;

  const v1::WatchRequest request_;
  v1::WatchResponse response_;
  v1::WatchResponse state_;
};

// A write that is answered with a stream. Until its first response it is a unary call that is not
// idempotent. From then on it stays with its gateway, and ends if that falls silent.
class StreamedWriteMachine final : public Machine {
 public:
  StreamedWriteMachine(Link& link, absl::string_view method, const Timing& timing = {});

  // Call it once. The messages must last until done(). `response` gets each response in turn.
  void Start(absl::Time now, const google::protobuf::MessageLite& request,
             google::protobuf::MessageLite& response, bool fail_fast = false);
  // Ends the call with CANCELLED, unless it is done.
  void Cancel();

  void OnConnected(absl::Time now, StreamId stream) override;
  void OnResponse(absl::Time now, StreamId stream, absl::string_view bytes) override;
  void OnClosed(absl::Time now, StreamId stream, const absl::Status& status) override;
  void Advance(absl::Time now) override;
  absl::Time NextDeadline() const override;

  uint64_t responses() const { return responses_; }
  bool done() const { return responses_ == 0 ? opening_.done() : stream_ == kNoStream; }
  // Once it has had a response, an error with no reason means that the stream broke.
  const absl::Status& status() const { return responses_ == 0 ? opening_.status() : status_; }

 private:
  void Break(absl::Status status);

  Link& link_;
  const absl::Duration silence_timeout_;
  UnaryMachine opening_;
  google::protobuf::MessageLite* response_ = nullptr;
  uint64_t responses_ = 0;
  StreamId stream_ = kNoStream;
  absl::Time heard_at_;
  absl::Status status_;
};

}  // namespace zkgate::client::internal

#endif  // ZKGATE_CLIENT_SRC_NODES_MACHINES_H_
