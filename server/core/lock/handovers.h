#ifndef ZKGATE_SERVER_CORE_LOCK_HANDOVERS_H_
#define ZKGATE_SERVER_CORE_LOCK_HANDOVERS_H_

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <utility>

#include "server/core/base/context.h"

namespace zkgate::core {

// The released claims that others have been granted past, and whose nodes are still in ZooKeeper.
// Until such a node is gone, a late write that is guarded by it can still apply.
class Handovers {
 public:
  explicit Handovers(Context& context)
      : context_(context), timer_(context.clock(), [this] { Wake(); }) {}

  // The handover lasts until the ticket is dropped.
  [[nodiscard]] Ticket Begin() {
    return MakeTicket([this, entry = open_.insert(open_.end(), context_.NextId())] {
      open_.erase(entry);
      if (!waiting_.empty()) timer_.Set(context_.now());
    });
  }

  bool any() const { return !open_.empty(); }

  // Runs `done` once every handover begun so far is over, and never before this returns.
  [[nodiscard]] Ticket Await(std::function<void()> done) {
    const uint64_t id = context_.NextId();
    waiting_.emplace(id, std::move(done));
    timer_.Set(context_.now());
    return MakeTicket([this, id] { waiting_.erase(id); });
  }

 private:
  void Wake() {
    while (!waiting_.empty() && (open_.empty() || *open_.begin() > waiting_.begin()->first)) {
      waiting_.extract(waiting_.begin()).mapped()();
    }
  }

  Context& context_;
  std::set<uint64_t> open_;
  std::map<uint64_t, std::function<void()>> waiting_;
  Timer timer_;
};

}  // namespace zkgate::core

#endif  // ZKGATE_SERVER_CORE_LOCK_HANDOVERS_H_
