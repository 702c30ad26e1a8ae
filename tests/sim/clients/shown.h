// Responses, as the checker of true views takes them.

#ifndef ZKGATE_TESTS_SIM_CLIENTS_SHOWN_H_
#define ZKGATE_TESTS_SIM_CLIENTS_SHOWN_H_

#include "tests/sim/checkers/claims.h"
#include "tests/sim/checkers/members.h"
#include "zkgate/v1/coordination.pb.h"

namespace zkgate::sim {

inline void AddMember(Shown& shown, const v1::Member& member) {
  shown[member.id()] = Members::StampIn(member.address());
}

template <typename Response>
Shown ShownClaims(const Response& response) {
  Shown shown;
  for (const v1::Claim& claim : response.holders()) shown[claim.owner()] += kHolderRole;
  for (const v1::Claim& claim : response.waiters()) shown[claim.owner()] += kWaiterRole;
  return shown;
}

}  // namespace zkgate::sim

#endif  // ZKGATE_TESTS_SIM_CLIENTS_SHOWN_H_
