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
  touches_.assign({{.sent = dialed, .reported_by = dialed}});
}

void Horizon::OnWriteConfirmed(absl::Time sent, absl::Time now) {
  for (; !touches_.empty() && touches_.front().reported_by <= sent; touches_.pop_front()) {
    time_ = std::max(time_, touches_.front().sent + timeout_ - drift_margin());
  }
  if (touches_.empty() || sent - touches_.back().sent >= probe_interval() / 4) {
    touches_.push_back({.sent = sent, .reported_by = now + tick()});
  }
}

void Horizon::OnExpired() {
  time_ = absl::InfinitePast();
  touches_.clear();
}

}  // namespace zkgate::core
