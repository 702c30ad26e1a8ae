#ifndef ZKGATE_TESTS_SIM_BASE_SCHEDULER_H_
#define ZKGATE_TESTS_SIM_BASE_SCHEDULER_H_

#include <cstdint>
#include <functional>
#include <iosfwd>
#include <queue>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "tests/sim/base/random.h"

namespace zkgate::sim {

using namespace std::chrono_literals;  // NOLINT(google-build-using-namespace)

using Task = std::function<void()>;

// True time, the queue of things that will happen, and the run's only source of chance.
class Scheduler {
 public:
  explicit Scheduler(uint64_t seed, std::ostream* trace = nullptr) : random_(seed), trace_(trace) {}

  Nanos now() const { return now_; }
  Random& random() { return random_; }

  // Tasks due at one moment run in the order given. One is skipped if `*void_if` is true by then.
  void At(Nanos when, Task task, const bool* void_if = nullptr);
  void After(Nanos delay, Task task) { At(now_ + delay, std::move(task)); }

  // Runs the next task if it is due by `limit`. Otherwise moves time there and returns false.
  bool Step(Nanos limit);

  uint64_t steps() const { return steps_; }
  // Differs between any two runs that did not take the same steps at the same times.
  uint64_t digest() const { return digest_; }

  bool tracing() const { return trace_ != nullptr; }
  template <typename... Parts>
  void Trace(absl::string_view who, const Parts&... parts) {
    if (tracing()) Print(who, absl::StrCat(parts...));
  }

 private:
  struct Entry {
    Nanos when;
    uint32_t order;
    uint32_t slot;

    bool operator>(const Entry& other) const {
      return when != other.when ? when > other.when : order > other.order;
    }
  };
  struct Slot {
    Task task;
    const bool* void_if = nullptr;
  };

  void Print(absl::string_view who, const std::string& text);

  Random random_;
  std::ostream* trace_;
  Nanos now_{};
  uint32_t next_order_ = 0;
  uint64_t steps_ = 0;
  uint64_t digest_ = 0;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> queue_;
  std::vector<Slot> slots_;
  std::vector<uint32_t> free_slots_;
};

// Seconds, to the microsecond.
std::string Show(Nanos time);

// One direction of a TCP connection: what arrives is always a prefix of what was sent. It must
// outlive the run, as must everything that a task points to.
class Pipe {
 public:
  Pipe(Scheduler& scheduler, Nanos latency) : scheduler_(scheduler), latency_(latency) {}
  Pipe(const Pipe&) = delete;
  Pipe& operator=(const Pipe&) = delete;

  void Send(Task deliver);
  // Holds back what is sent from now until `until`.
  void Stall(Nanos until) { last_arrival_ = std::max(last_arrival_, until); }
  // Loses what is in flight and all that follows.
  void Cut() { cut_ = true; }

  bool cut() const { return cut_; }
  // Whether something sent now would arrive in the usual time.
  bool clear() const { return !cut_ && last_arrival_ <= scheduler_.now() + 2 * latency_; }

 private:
  Scheduler& scheduler_;
  Nanos latency_;
  Nanos last_arrival_{};
  bool cut_ = false;
};

}  // namespace zkgate::sim

#endif  // ZKGATE_TESTS_SIM_BASE_SCHEDULER_H_
