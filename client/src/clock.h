#ifndef ZKGATE_CLIENT_SRC_CLOCK_H_
#define ZKGATE_CLIENT_SRC_CLOCK_H_

#include <ctime>

#include "absl/time/time.h"

namespace zkgate::client::internal {

// The clock that leases are counted on. Unlike CLOCK_MONOTONIC it runs while the machine sleeps.
inline absl::Time Now() {
  timespec now = {};
  clock_gettime(CLOCK_BOOTTIME, &now);
  return absl::TimeFromTimespec(now);
}

}  // namespace zkgate::client::internal

#endif  // ZKGATE_CLIENT_SRC_CLOCK_H_
