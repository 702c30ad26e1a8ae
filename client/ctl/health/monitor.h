#ifndef ZKGATE_CLIENT_CTL_HEALTH_MONITOR_H_
#define ZKGATE_CLIENT_CTL_HEALTH_MONITOR_H_

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <mutex>
#include <thread>

#include "client/ctl/health/probes.h"

namespace zkgate::ctl {

struct HealthPolicy {
  absl::Duration interval = absl::Seconds(1);
  absl::Duration timeout = absl::Seconds(2);
  // This many failures in a row make a healthy member unhealthy. One pass makes it healthy.
  int64_t failures = 2;
};

// Repeats a probe on a thread of its own, so that a slow one delays nothing else.
class HealthMonitor {
 public:
  // Returns after the first probe. `on_change` is called when the verdict turns.
  HealthMonitor(Probe probe, const HealthPolicy& policy, std::function<void()> on_change);

  // Why the member is unhealthy, or OK.
  absl::Status verdict() const;

 private:
  void Run(const std::stop_token& stop);

  const Probe probe_;
  const HealthPolicy policy_;
  const std::function<void()> on_change_;
  mutable std::mutex mutex_;
  std::condition_variable_any stopped_;
  absl::Status verdict_;
  std::jthread thread_;
};

}  // namespace zkgate::ctl

#endif  // ZKGATE_CLIENT_CTL_HEALTH_MONITOR_H_
