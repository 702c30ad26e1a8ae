#ifndef ZKGATE_SERVER_CORE_SERVICES_H_
#define ZKGATE_SERVER_CORE_SERVICES_H_

#include <memory>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "server/core/call/call.h"
#include "server/core/lock/lock_board.h"
#include "server/core/lock/locks.h"
#include "server/core/member/registrations.h"
#include "server/core/member/roster.h"
#include "server/core/nodes/node_state.h"
#include "server/core/session/pool.h"
#include "server/core/view/feeds.h"

namespace zkgate::core {

// What calls work on.
struct Services {
  explicit Services(Context& shared)
      : context(shared),
        pool(shared),
        locks(shared, pool),
        registrations(shared, pool),
        rosters(shared, pool.views()),
        boards(shared, pool.views()) {}

  Context& context;
  SessionPool pool;
  Locks locks;
  Registrations registrations;
  Feeds<Roster> rosters;
  Feeds<LockBoard> boards;
  NodeState nodes;
};

// Whatever outlives the stream on its behalf holds on to `quota`, and so still counts as a stream.
using CallFactory = std::unique_ptr<Call> (*)(Services& services, StreamId stream,
                                              const Ticket& quota);
// By gRPC's path.
using Methods = absl::flat_hash_map<std::string, CallFactory>;

// The factory of a call that is made from the services and its stream alone.
template <typename CallType>
std::unique_ptr<Call> MakeCall(Services& services, StreamId stream, const Ticket& /*quota*/) {
  return std::make_unique<CallType>(services, stream);
}

void AddLockMethods(Methods& methods);
void AddMemberMethods(Methods& methods);
void AddNodeMethods(Methods& methods);

}  // namespace zkgate::core

#endif  // ZKGATE_SERVER_CORE_SERVICES_H_
