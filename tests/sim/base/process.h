#ifndef ZKGATE_TESTS_SIM_BASE_PROCESS_H_
#define ZKGATE_TESTS_SIM_BASE_PROCESS_H_

#include <string>
#include <utility>
#include <vector>

#include "absl/time/time.h"
#include "tests/sim/base/scheduler.h"

namespace zkgate::sim {

// A machine's monotonic clock, with an origin and a rate of its own. Any two rates are within 1%,
// and most are at one end of that range.
class Clock {
 public:
  explicit Clock(Random& random);

  absl::Time Read(Nanos now) const;
  // The first true moment at which the clock reads `reading` or later.
  Nanos When(absl::Time reading) const;
  // How long this clock takes to count `span`.
  Nanos Lasts(Nanos span) const;

 private:
  Nanos origin_;
  int64_t ticks_per_million_;
};

// Something that runs on a machine, and can be paused or killed.
class Process {
 public:
  Process(Scheduler& scheduler, std::string name)
      : scheduler_(scheduler), name_(std::move(name)), clock_(scheduler.random()) {}
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  const std::string& name() const { return name_; }
  Scheduler& scheduler() const { return scheduler_; }
  const Clock& clock() const { return clock_; }
  absl::Time Now() const { return clock_.Read(scheduler_.now()); }

  // Runs `task` now, or when the pause ends, or never if the process is dead.
  template <typename F>
  void Run(F&& task) {
    if (dead_) return;
    if (paused_) {
      inbox_.emplace_back(std::forward<F>(task));
    } else {
      task();
    }
  }
  template <typename F>
  void After(Nanos delay, F task) {
    scheduler_.After(delay, [this, task = std::move(task)] { Run(task); });
  }

  // The clock runs on meanwhile.
  void Pause(Nanos span);
  void Kill() { dead_ = true; }

  bool dead() const { return dead_; }
  // Whether it has run without a break from `since` until now.
  bool RanSince(Nanos since) const { return !dead_ && !paused_ && resumed_ <= since; }

  template <typename... Parts>
  void Trace(const Parts&... parts) const {
    scheduler_.Trace(name_, parts...);
  }

 private:
  Scheduler& scheduler_;
  std::string name_;
  Clock clock_;
  bool dead_ = false;
  bool paused_ = false;
  Nanos resumed_ = Nanos::min();
  std::vector<Task> inbox_;
};

// A process's timer. It may ring early, so `ring` must check what is due and set it again.
class Alarm {
 public:
  Alarm(Process& process, Task ring) : process_(process), ring_(std::move(ring)) {}
  Alarm(const Alarm&) = delete;
  Alarm& operator=(const Alarm&) = delete;

  void RingBy(Nanos when);

 private:
  Process& process_;
  Task ring_;
  Nanos set_for_ = kNever;
};

}  // namespace zkgate::sim

#endif  // ZKGATE_TESTS_SIM_BASE_PROCESS_H_
