#include "server/core/base/clock.h"

#include <algorithm>

namespace zkgate::core {

absl::Time Clock::next_deadline() const {
  return timers_.empty() ? absl::InfiniteFuture() : timers_.begin()->first;
}

void Clock::Advance(absl::Time now) {
  now_ = std::max(now_, now);
  while (next_deadline() <= now_) {
    Timer* timer = timers_.begin()->second;
    timer->Cancel();
    timer->fire_();
  }
}

void Timer::Set(absl::Time when) {
  Cancel();
  if (when != absl::InfiniteFuture()) entry_ = clock_.timers_.emplace(when, this);
}

void Timer::Cancel() {
  if (entry_) clock_.timers_.erase(*entry_);
  entry_.reset();
}

}  // namespace zkgate::core
