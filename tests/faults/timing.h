#ifndef ZKGATE_TESTS_FAULTS_TIMING_H_
#define ZKGATE_TESTS_FAULTS_TIMING_H_

#include <string>
#include <vector>

#include "absl/time/time.h"

namespace zkgate::test {

struct Timing {
  // From --zookeeper_tick, --session_timeout and --lease, whose defaults are the product's.
  static Timing FromFlags();

  // With the gateway's other times in their default proportions.
  std::vector<std::string> GatewayFlags() const;

  absl::Duration tick;
  absl::Duration session_timeout;
  absl::Duration lease;
};

}  // namespace zkgate::test

#endif  // ZKGATE_TESTS_FAULTS_TIMING_H_
