#include "tests/sim/world.h"

#include "tests/sim/checkers/checkers.h"

namespace zkgate::sim {

World::World(uint64_t seed, std::ostream* trace)
    : scheduler(seed, trace),
      scenario(scheduler.random()),
      ensemble(scheduler, scenario.ensemble),
      claims(*this),
      members(*this),
      gateways(scenario.gateways) {
  ensemble.Observe([this](const Transaction& transaction) {
    if (transaction.cause == Transaction::Cause::kExpiry) Count("sessions expired");
    if (transaction.cause == Transaction::Cause::kSweep) Count("directories swept");
    claims.OnCommit(transaction);
    members.OnCommit(transaction);
    no_litter::OnCommit(*this, transaction);
    no_harm::OnCommit(*this, transaction);
  });
}

void World::StartGateway(size_t address) {
  gateways[address] =
      &hosts.emplace_back(*this, absl::StrCat("gateway", address + 1, ".", hosts.size() + 1));
}

std::string World::PathOf(const std::string& root, const std::string& name) const {
  return absl::StrCat(scenario.gateway.chroot, name[0] == '/' ? "" : root + "/", name);
}

}  // namespace zkgate::sim
