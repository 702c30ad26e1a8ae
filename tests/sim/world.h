#ifndef ZKGATE_TESTS_SIM_WORLD_H_
#define ZKGATE_TESTS_SIM_WORLD_H_

#include <deque>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "tests/sim/base/scheduler.h"
#include "tests/sim/call.h"
#include "tests/sim/checkers/claims.h"
#include "tests/sim/checkers/members.h"
#include "tests/sim/gateway_host.h"
#include "tests/sim/report.h"
#include "tests/sim/scenario.h"
#include "tests/sim/zookeeper/ensemble.h"

namespace zkgate::sim {

// Everything that the parts of one run share. Nothing is destroyed before the run ends.
struct World {
  enum class Phase {
    kBusy,      // Faults and work.
    kSettling,  // No new fault. Each locker must get a lock once more, and views must converge.
    kLeaving,   // Every client goes, and must leave nothing behind.
  };

  World(uint64_t seed, std::ostream* trace);

  Nanos now() const { return scheduler.now(); }
  Random& random() { return scheduler.random(); }
  bool busy() const { return phase == Phase::kBusy; }
  void Count(std::string_view what) { ++report.counts[what]; }

  template <typename... Parts>
  void Fail(Guarantee guarantee, const Parts&... parts) {
    if (report.violation) return;
    report.violation = {guarantee, absl::StrCat(parts...), now()};
    scheduler.Trace("VIOLATION", NameOf(guarantee), ": ", report.violation->what);
  }

  // Puts a new process behind the address.
  void StartGateway(size_t address);
  // The ZooKeeper path of a lock or a service.
  std::string PathOf(const std::string& root, const std::string& name) const;

  Scheduler scheduler;
  const Scenario scenario;
  Report report;
  Phase phase = Phase::kBusy;
  Ensemble ensemble;
  Claims claims;
  Members members;
  std::deque<Call> calls;  // By id, from 1.
  std::deque<GatewayHost> hosts;
  std::vector<GatewayHost*> gateways;  // By address.
  std::vector<GatewayHost*> crashed;
  std::map<std::string, int64_t> directory_makers;  // The session that made each container.
  int actors = 0;
  Nanos last_fault = Nanos::min();  // When the newest one struck.
  // For a fault that waits for the next resume.
  std::function<void(Call&)> on_resume;
};

}  // namespace zkgate::sim

#endif  // ZKGATE_TESTS_SIM_WORLD_H_
