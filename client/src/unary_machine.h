#ifndef ZKGATE_CLIENT_SRC_UNARY_MACHINE_H_
#define ZKGATE_CLIENT_SRC_UNARY_MACHINE_H_

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "client/src/machine.h"
#include "client/src/retry.h"

namespace zkgate::client::internal {

struct UnarySpec {
  // gRPC's path.
  absl::string_view method;
  // Whether doing it twice is as good as doing it once. If not, the request is sent only on a
  // stream that has connected, and is repeated only if a gateway refused it. If the answer does not
  // come, the call fails with ERROR_REASON_OUTCOME_UNKNOWN.
  bool idempotent = true;
  // Added to Timing::answer_timeout, once connected, for a call that takes long by nature.
  absl::Duration extra_time = absl::ZeroDuration();
};

// One call with one request and one response, on whichever gateway answers.
class UnaryMachine final : public Machine {
 public:
  UnaryMachine(Link& link, const UnarySpec& spec, const Timing& timing = {});

  // Call it once. The messages must last until done(). With `fail_fast` each gateway is tried once.
  void Start(absl::Time now, const google::protobuf::MessageLite& request,
             google::protobuf::MessageLite& response, bool fail_fast = false);
  // Ends the call with CANCELLED, unless it is done.
  void Cancel();

  void OnConnected(absl::Time now, StreamId stream) override;
  void OnResponse(absl::Time now, StreamId stream, absl::string_view bytes) override;
  void OnClosed(absl::Time now, StreamId stream, const absl::Status& status) override;
  void Advance(absl::Time now) override;
  absl::Time NextDeadline() const override { return deadline_; }

  bool done() const { return done_; }
  const absl::Status& status() const { return status_; }

 private:
  void Dial(absl::Time now);
  void SendRequest();
  void Break(absl::Time now, const absl::Status& status);
  void Ended(absl::Time now, const absl::Status& status);
  void End(absl::Status status);

  Link& link_;
  const UnarySpec spec_;
  const Timing timing_;
  Retry retry_;
  const google::protobuf::MessageLite* request_ = nullptr;
  google::protobuf::MessageLite* response_ = nullptr;

  StreamId stream_ = kNoStream;
  bool sent_ = false;
  absl::Time dialed_at_;
  // With a stream, when it is given up; without, when the next is opened.
  absl::Time deadline_ = absl::InfiniteFuture();
  absl::Time give_up_at_;
  bool done_ = false;
  absl::Status status_;
};

}  // namespace zkgate::client::internal

#endif  // ZKGATE_CLIENT_SRC_UNARY_MACHINE_H_
