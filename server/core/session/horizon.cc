#include "server/core/session/horizon.h"

#include <algorithm>

namespace zkgate::core {

Horizon::Horizon(absl::Duration timeout, absl::Duration tick) : timeout_(timeout), tick_(tick) {}

// ZooKeeper grants no timeout under two of its ticks.
absl::Duration Horizon::tick() const { return std::min(tick_, timeout_ / 2); }

absl::Duration Horizon::probe_interval() const { return std::min(tick() / 2, timeout_ / 16); }

absl::Duration Horizon::cover() const {
  return timeout_ - drift_margin() - tick() - 2 * probe_interval();
}

void Horizon::OnConnected(absl::Time dialed, absl::Duration timeout) {
  timeout_ = timeout;
  touches_.assign({{.sent = dialed, .pinged_by = dialed, .reported_by = dialed}});
}

void Horizon::OnWriteConfirmed(absl::Time sent, absl::Time now) {
  for (; !touches_.empty() && touches_.front().reported_by <= sent; touches_.pop_front()) {
    time_ = std::max(time_, touches_.front().sent + timeout_ - drift_margin());
  }
  for (Touch& touch : touches_) {
    if (touch.pinged_by > sent) break;
    // Strictly later, since a write that shares this instant may have been sent before it.
    touch.reported_by = std::min(touch.reported_by, now + absl::Nanoseconds(1));
  }
  if (touches_.empty() || sent - touches_.back().sent >= probe_interval() / 4) {
    touches_.push_back({.sent = sent, .pinged_by = now + tick() * 3 / 4});
  }
}

void Horizon::OnExpired() {
  time_ = absl::InfinitePast();
  touches_.clear();
}

}  // namespace zkgate::core
