#include "client/src/nodes_machines.h"

#include <tuple>
#include <utility>

namespace zkgate::client::internal {

NodeWatchMachine::NodeWatchMachine(Link& link, v1::WatchRequest request, const Timing& timing)
    : WatchMachine(link, "/zkgate.v1.Nodes/Watch", timing), request_(std::move(request)) {}

// It needs no revision, since a gateway opens a watch only once it is in step with ZooKeeper.
bool NodeWatchMachine::Parse(absl::string_view bytes, Header& header) {
  if (!response_.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) return false;
  header = {.stale = response_.stale()};
  return true;
}

bool NodeWatchMachine::Apply() {
  const auto version = [this](const v1::WatchResponse& state) {
    const bool children = request_.target() == v1::WATCH_TARGET_CHILDREN;
    return std::tuple(state.exists(), children ? state.stat().pzxid() : state.stat().mzxid());
  };
  response_.clear_stale();
  state_.Swap(&response_);
  return version(state_) != version(response_);
}

StreamedWriteMachine::StreamedWriteMachine(Link& link, absl::string_view method,
                                           const Timing& timing)
    : link_(link),
      silence_timeout_(timing.silence_timeout),
      opening_(link, {.method = method, .idempotent = false, .extra_time = kWriteExtraTime},
               timing) {}

void StreamedWriteMachine::Start(absl::Time now, const google::protobuf::MessageLite& request,
                                 google::protobuf::MessageLite& response, bool fail_fast) {
  response_ = &response;
  opening_.Start(now, request, response, fail_fast);
}

void StreamedWriteMachine::Cancel() {
  opening_.Cancel();
  if (stream_ == kNoStream) return;
  link_.Close(std::exchange(stream_, kNoStream));
  status_ = absl::CancelledError("the call was cancelled");
}

void StreamedWriteMachine::OnConnected(absl::Time now, StreamId stream) {
  opening_.OnConnected(now, stream);
}

void StreamedWriteMachine::OnResponse(absl::Time now, StreamId stream, absl::string_view bytes) {
  if (!opening_.done()) {
    opening_.OnResponse(now, stream, bytes);
    if (!opening_.done() || !opening_.status().ok()) return;
    stream_ = stream;
  } else if (stream != stream_) {
    return;
  } else if (!response_->ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) {
    return Break(Unreadable());
  }
  ++responses_;
  heard_at_ = now;
}

void StreamedWriteMachine::OnClosed(absl::Time now, StreamId stream, const absl::Status& status) {
  if (stream != stream_) return opening_.OnClosed(now, stream, status);
  if (!status.ok() && IsTransient(status)) link_.Avoid(stream_);
  stream_ = kNoStream;
  status_ = status;
}

void StreamedWriteMachine::Advance(absl::Time now) {
  if (stream_ == kNoStream) return opening_.Advance(now);
  if (now >= NextDeadline()) Break(Unanswered(silence_timeout_));
}

absl::Time StreamedWriteMachine::NextDeadline() const {
  return stream_ == kNoStream ? opening_.NextDeadline() : heard_at_ + silence_timeout_;
}

void StreamedWriteMachine::Break(absl::Status status) {
  link_.Avoid(stream_);
  link_.Close(std::exchange(stream_, kNoStream));
  status_ = std::move(status);
}

}  // namespace zkgate::client::internal
