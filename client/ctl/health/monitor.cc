#include "client/ctl/health/monitor.h"

#include <csignal>
#include <utility>

namespace zkgate::ctl {
namespace {

// A server that hangs up would otherwise end the process, and a signal would fail the probe.
absl::Status ProbeUndisturbed(const Probe& probe, absl::Duration timeout) {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  absl::Status result = probe(timeout);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return result;
}

}  // namespace

HealthMonitor::HealthMonitor(Probe probe, const HealthPolicy& policy,
                             std::function<void()> on_change)
    : probe_(std::move(probe)),
      policy_(policy),
      on_change_(std::move(on_change)),
      verdict_(ProbeUndisturbed(probe_, policy_.timeout)),
      thread_([this](const std::stop_token& stop) { Run(stop); }) {}

absl::Status HealthMonitor::verdict() const {
  const std::lock_guard lock(mutex_);
  return verdict_;
}

void HealthMonitor::Run(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  for (int64_t failures = 0;;) {
    stopped_.wait_for(lock, stop, absl::ToChronoNanoseconds(policy_.interval),
                      [] { return false; });
    if (stop.stop_requested()) return;
    lock.unlock();
    const absl::Status result = ProbeUndisturbed(probe_, policy_.timeout);
    lock.lock();
    failures = result.ok() ? 0 : failures + 1;
    if (result.ok() != verdict_.ok() && (result.ok() || failures >= policy_.failures)) {
      verdict_ = result;
      on_change_();
    }
  }
}

}  // namespace zkgate::ctl
