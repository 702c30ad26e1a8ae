#ifndef ZKGATE_SERVER_CORE_BASE_CLOCK_H_
#define ZKGATE_SERVER_CORE_BASE_CLOCK_H_

#include <functional>
#include <map>
#include <optional>
#include <utility>

#include "absl/time/time.h"

namespace zkgate::core {

class Timer;

// The time that the driver last gave the core, and the timers that wait on it.
class Clock {
 public:
  explicit Clock(absl::Time now) : now_(now) {}

  absl::Time now() const { return now_; }
  absl::Time next_deadline() const;
  void Advance(absl::Time now);

 private:
  friend class Timer;
  using Timers = std::multimap<absl::Time, Timer*>;

  absl::Time now_;
  Timers timers_;
};

// Fires once for each Set. The callback must not destroy the timer; see Context::Retire.
class Timer {
 public:
  Timer(Clock& clock, std::function<void()> fire) : clock_(clock), fire_(std::move(fire)) {}
  Timer(const Timer&) = delete;
  Timer& operator=(const Timer&) = delete;
  ~Timer() { Cancel(); }

  void Set(absl::Time when);
  void SetIn(absl::Duration delay) { Set(clock_.now() + delay); }
  void Cancel();
  bool is_set() const { return entry_.has_value(); }

 private:
  friend class Clock;

  Clock& clock_;
  std::function<void()> fire_;
  std::optional<Clock::Timers::iterator> entry_;
};

}  // namespace zkgate::core

#endif  // ZKGATE_SERVER_CORE_BASE_CLOCK_H_
