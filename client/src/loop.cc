#include "client/src/loop.h"

#include <algorithm>

#include "client/src/clock.h"
#include "client/src/driver.h"
#include "client/src/stream.h"

namespace zkgate::client::internal {
namespace {

// gRPC's clock stops while the machine sleeps, so no wait is trusted for longer than this. It also
// means that a timer further off needs no wake-up.
constexpr absl::Duration kLongestSleep = absl::Seconds(1);

}  // namespace

Loop::Loop() : thread_([this] { Run(); }) {}

void Loop::Stop() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
    Wake();
  }
  thread_.join();
}

void Loop::Add(std::shared_ptr<Stream> stream) {
  const std::lock_guard lock(mutex_);
  streams_.insert(std::move(stream));
}

void Loop::Remove(const std::shared_ptr<Stream>& stream) {
  const std::lock_guard lock(mutex_);
  streams_.erase(stream);
}

void Loop::MoveTimer(const std::shared_ptr<Driver>& driver, absl::Time from, absl::Time to) {
  const std::lock_guard lock(mutex_);
  timers_.erase({from, driver});
  if (to != absl::InfiniteFuture()) timers_.emplace(to, driver);
  const bool sooner = absl::ToUnixNanos(to) < earliest_;
  NoteEarliest();
  if (sooner && to < Now() + kLongestSleep && std::this_thread::get_id() != thread_.get_id()) {
    Wake();
  }
}

std::vector<std::shared_ptr<Driver>> Loop::DriversWithTimers() {
  const std::lock_guard lock(mutex_);
  std::vector<std::shared_ptr<Driver>> drivers;
  drivers.reserve(timers_.size());
  for (const auto& [at, driver] : timers_) drivers.push_back(driver);
  return drivers;
}

void Loop::Run() {
  while (!stopping_) {
    const absl::Time now = Now();
    if (absl::ToUnixNanos(now) >= earliest_) RunTimers(now);
    Poll(absl::FromUnixNanos(earliest_) - now);
  }
  {
    // Waits until Stop's wake-up is in the queue.
    const std::lock_guard lock(mutex_);
    timers_.clear();
  }
  for (const std::shared_ptr<Stream>& stream : streams_) stream->Cancel();
  while (!streams_.empty()) Poll(kLongestSleep);
  queue_.Shutdown();
  while (Poll(kLongestSleep)) {
  }
}

void Loop::RunTimers(absl::Time now) {
  std::vector<std::pair<absl::Time, std::shared_ptr<Driver>>> due;
  {
    const std::lock_guard lock(mutex_);
    while (!timers_.empty() && timers_.begin()->first <= now) {
      due.push_back(std::move(timers_.extract(timers_.begin()).value()));
    }
    NoteEarliest();
  }
  for (const auto& [at, driver] : due) driver->OnTimer(at);
}

bool Loop::Poll(absl::Duration longest) {
  const int64_t nanos =
      absl::ToInt64Nanoseconds(std::clamp(longest, absl::ZeroDuration(), kLongestSleep));
  const gpr_timespec deadline =
      gpr_time_add(gpr_now(GPR_CLOCK_MONOTONIC), gpr_time_from_nanos(nanos, GPR_TIMESPAN));
  void* tag = nullptr;
  bool ok = false;
  const auto result = queue_.AsyncNext(&tag, &ok, deadline);
  if (result != grpc::CompletionQueue::GOT_EVENT) return result == grpc::CompletionQueue::TIMEOUT;
  if (tag == &alarm_) {
    const std::lock_guard lock(mutex_);
    waking_ = false;
  } else {
    Stream::Complete(tag, ok);
  }
  return true;
}

void Loop::Wake() {
  if (!std::exchange(waking_, true)) {
    alarm_.Set(&queue_, gpr_inf_past(GPR_CLOCK_MONOTONIC), &alarm_);
  }
}

void Loop::NoteEarliest() {
  earliest_ = timers_.empty() ? INT64_MAX : absl::ToUnixNanos(timers_.begin()->first);
}

}  // namespace zkgate::client::internal
