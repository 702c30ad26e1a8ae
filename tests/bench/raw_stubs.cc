#include <functional>
#include <list>
#include <utility>

#include "absl/strings/str_cat.h"
#include "tests/bench/contestant.h"
#include "tests/support/streams.h"

namespace zkgate::bench {
namespace {

using Completion = std::function<void(bool ok)>;

// What the clients of one run share. All of it belongs to one thread.
struct StubRun {
  grpc::CompletionQueue queue;
  absl::Time deadline;
  int unfinished = 0;
  // Holders stay inside until every event that is ready has been seen, so an overlap would show.
  std::vector<std::function<void()>> releases;
  Sample sample;
};

// One client: acquire, HELD, release, RELEASED, and again on the same stream. No claim lives long
// enough to need a renewal.
class StubClient {
 public:
  StubClient(StubRun& run, const test::Channel& channel, const std::string& name,
             GuardedResource& resource)
      : run_(run),
        resource_(resource),
        acquire_(test::AcquireRequest({.name = name, .lease = absl::Seconds(10)})),
        stream_(v1::Coordination::Stub(channel).AsyncLock(&context_, &run.queue, &started_)) {
    release_.mutable_release();
    ++run_.unfinished;
  }

 private:
  void NextCycle() {
    cycle_start_ = test::Now();
    if (last_id_ == 0 || cycle_start_ < run_.deadline) {
      Send(acquire_);
    } else {
      done_ = true;
      context_.TryCancel();
    }
  }

  void Send(v1::LockRequest& request) {
    if (ended_) return;
    if (writing_) {
      queued_ = &request;
      return;
    }
    writing_ = true;
    request.set_id(++last_id_);
    stream_->Write(request, &written_);
  }

  void OnWritten() {
    writing_ = false;
    if (ended_) --run_.unfinished;
    if (queued_ != nullptr) Send(*std::exchange(queued_, nullptr));
  }

  void OnRead(bool ok) {
    if (!ok) {
      ended_ = true;
      if (!done_) ++run_.sample.failures;
      if (!writing_) --run_.unfinished;
      return;
    }
    if (!holding_ && response_.state() == v1::LOCK_STATE_HELD) {
      holding_ = true;
      if (!resource_.Enter(response_.fencing_token())) ++run_.sample.violations;
      run_.releases.emplace_back([this] {
        resource_.Leave();
        Send(release_);
      });
    } else if (holding_ && response_.state() == v1::LOCK_STATE_RELEASED) {
      holding_ = false;
      run_.sample.cycle_ms.push_back(absl::ToDoubleMilliseconds(test::Now() - cycle_start_));
      NextCycle();
    }
    stream_->Read(&response_, &read_);
  }

  StubRun& run_;
  GuardedResource& resource_;
  Completion written_ = [this](bool) { OnWritten(); };
  Completion read_ = [this](bool ok) { OnRead(ok); };
  Completion started_ = [this](bool) {
    NextCycle();
    stream_->Read(&response_, &read_);
  };
  v1::LockRequest acquire_;
  v1::LockRequest release_;
  v1::LockRequest* queued_ = nullptr;
  v1::LockResponse response_;
  uint64_t last_id_ = 0;
  absl::Time cycle_start_;
  bool writing_ = false;
  bool holding_ = false;
  bool done_ = false;
  bool ended_ = false;
  grpc::ClientContext context_;
  std::unique_ptr<grpc::ClientAsyncReaderWriter<v1::LockRequest, v1::LockResponse>> stream_;
};

class RawStubs : public Contestant {
 public:
  explicit RawStubs(std::string gateway) : gateway_(std::move(gateway)) {}

  Sample Run(const Workload& workload, absl::Duration duration) override {
    while (std::ssize(channels_) < workload.connections) {
      channels_.push_back(test::Connect(gateway_));
    }
    StubRun run;
    std::vector<GuardedResource> resources(workload.locks);
    std::list<StubClient> clients;
    for (int i = 0; i < workload.clients; ++i) {
      const int lock = i % workload.locks;
      clients.emplace_back(run, channels_[i % workload.connections],
                           absl::StrCat("stubs/", workload.name, "/", lock), resources[lock]);
    }
    const absl::Time start = test::Now();
    run.deadline = start + duration;
    while (run.unfinished > 0) Step(run);
    run.sample.elapsed = test::Now() - start;
    return std::move(run.sample);
  }

 private:
  static void Step(StubRun& run) {
    void* tag = nullptr;
    bool ok = false;
    const gpr_timespec until = run.releases.empty() ? gpr_inf_future(GPR_CLOCK_MONOTONIC)
                                                    : gpr_inf_past(GPR_CLOCK_MONOTONIC);
    if (run.queue.AsyncNext(&tag, &ok, until) == grpc::CompletionQueue::GOT_EVENT) {
      (*static_cast<Completion*>(tag))(ok);
    } else {
      for (const auto& release : std::exchange(run.releases, {})) release();
    }
  }

  std::string gateway_;
  std::vector<test::Channel> channels_;
};

}  // namespace

std::unique_ptr<Contestant> NewRawStubs(const std::string& gateway) {
  return std::make_unique<RawStubs>(gateway);
}

}  // namespace zkgate::bench
