#ifndef ZKGATE_TESTS_SIM_SUITES_RIG_H_
#define ZKGATE_TESTS_SIM_SUITES_RIG_H_

#include <memory>

#include "absl/functional/function_ref.h"
#include "absl/time/time.h"
#include "server/core/zookeeper_port.h"

namespace zkgate::sim {

// Two ports to one ZooKeeper, fake or real, whose tick is 200 ms and whose longest session is ten
// minutes.
class Rig {
 public:
  virtual ~Rig() = default;

  // Faults strike this one...
  virtual core::ZooKeeperPort& near() = 0;
  // ...and never this.
  virtual core::ZooKeeperPort& far() = 0;

  // Delivers events until `done`. False if that takes far too long.
  [[nodiscard]] virtual bool RunUntil(absl::FunctionRef<bool()> done) = 0;
  virtual absl::Time Now() = 0;

  // Each lasts until Heal. Cut resets connections and refuses new ones.
  virtual void Cut() = 0;
  virtual void LoseRequests() = 0;
  virtual void LoseReplies() = 0;
  virtual void Heal() = 0;
};

// Both ports report to `events`, so give their handles different ids.
std::unique_ptr<Rig> MakeFakeRig(core::ZooKeeperEvents& events);
std::unique_ptr<Rig> MakeRealRig(core::ZooKeeperEvents& events);

}  // namespace zkgate::sim

#endif  // ZKGATE_TESTS_SIM_SUITES_RIG_H_
