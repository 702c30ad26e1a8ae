#include "tests/sim/base/process.h"

namespace zkgate::sim {
namespace {

constexpr int64_t kMillion = 1'000'000;
constexpr int64_t kSlowest = 995'025;
constexpr int64_t kFastest = 1'004'975;
constexpr Nanos kLongestRun = 1h;  // Keeps the products below in range.

}  // namespace

Clock::Clock(Random& random)
    : origin_(random.Between(1h, 1000h)),
      ticks_per_million_(random.OneOf({kSlowest, kFastest, random.Between(kSlowest, kFastest)})) {}

absl::Time Clock::Read(Nanos now) const {
  return absl::FromUnixNanos((origin_ + now * ticks_per_million_ / kMillion).count());
}

Nanos Clock::When(absl::Time reading) const {
  if (reading >= absl::FromUnixNanos((origin_ + kLongestRun).count())) return kNever;
  if (reading <= absl::FromUnixNanos(origin_.count())) return 0ns;
  Nanos counted(absl::ToUnixNanos(reading));
  if (absl::FromUnixNanos(counted.count()) < reading) ++counted;  // Abseil has quarters of one.
  return Lasts(counted - origin_);
}

Nanos Clock::Lasts(Nanos span) const {
  return (span * kMillion + Nanos(ticks_per_million_ - 1)) / ticks_per_million_;
}

void Process::Pause(Nanos span) {
  if (paused_ || dead_) return;
  Trace("FAULT paused for ", Show(span));
  paused_ = true;
  scheduler_.After(span, [this] {
    Trace("runs again");
    paused_ = false;
    resumed_ = scheduler_.now();
    for (Task& task : std::exchange(inbox_, {})) Run(std::move(task));
  });
}

void Alarm::RingBy(Nanos when) {
  if (when >= set_for_) return;
  set_for_ = when;
  process_.scheduler().At(when, [this, when] {
    if (when != set_for_) return;
    set_for_ = kNever;
    process_.Run([this] { ring_(); });
  });
}

}  // namespace zkgate::sim
