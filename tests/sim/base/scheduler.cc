#include "tests/sim/base/scheduler.h"

#include <ostream>
#include <utility>

#include "absl/strings/str_format.h"

namespace zkgate::sim {

void Scheduler::At(Nanos when, Task task, const bool* void_if) {
  if (free_slots_.empty()) {
    free_slots_.push_back(slots_.size());
    slots_.emplace_back();
  }
  const uint32_t slot = free_slots_.back();
  free_slots_.pop_back();
  slots_[slot].task = std::move(task);
  slots_[slot].void_if = void_if;
  queue_.push({std::max(when, now_), next_order_++, slot});
}

bool Scheduler::Step(Nanos limit) {
  if (queue_.empty() || queue_.top().when > limit) {
    now_ = std::max(now_, limit);
    return false;
  }
  const Entry entry = queue_.top();
  queue_.pop();
  const Slot slot = std::move(slots_[entry.slot]);
  free_slots_.push_back(entry.slot);
  now_ = entry.when;
  ++steps_;
  digest_ = digest_ * 1'000'003 + static_cast<uint64_t>(now_.count()) + entry.order;
  if (slot.void_if == nullptr || !*slot.void_if) slot.task();
  return true;
}

void Scheduler::Print(absl::string_view who, const std::string& text) {
  *trace_ << absl::StrFormat("%11s %-12s %s\n", Show(now_), who, text);
}

std::string Show(Nanos time) {
  return absl::StrFormat("%.6f", std::chrono::duration<double>(time).count());
}

void Pipe::Send(Task deliver) {
  if (cut_) return;
  const Nanos delay = scheduler_.random().Between(latency_ / 2, 2 * latency_);
  last_arrival_ = std::max(last_arrival_, scheduler_.now() + delay);
  scheduler_.At(last_arrival_, std::move(deliver), &cut_);
}

}  // namespace zkgate::sim
