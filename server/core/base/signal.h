#ifndef ZKGATE_SERVER_CORE_BASE_SIGNAL_H_
#define ZKGATE_SERVER_CORE_BASE_SIGNAL_H_

#include <functional>
#include <list>
#include <memory>
#include <utility>
#include <vector>

#include "absl/cleanup/cleanup.h"

namespace zkgate::core {

// Keeps something going: a subscription, a request, a reservation. Dropping it ends that, and no
// callback runs afterwards.
using Ticket = std::shared_ptr<void>;

// A ticket that runs `on_drop` when its last copy goes.
template <typename Function>
Ticket MakeTicket(Function on_drop) {
  return std::make_shared<decltype(absl::MakeCleanup(std::move(on_drop)))>(std::move(on_drop));
}

// Calls its subscribers in the order in which they came. They may come and go during Emit. It must
// outlive its tickets.
class Signal {
 public:
  [[nodiscard]] Ticket Subscribe(std::function<void()> callback) {
    const auto slot = slots_.insert(slots_.end(), std::make_shared<Slot>(std::move(callback)));
    return MakeTicket([this, slot] {
      (*slot)->active = false;
      slots_.erase(slot);
    });
  }

  void Emit() {
    const std::vector<std::shared_ptr<Slot>> slots(slots_.begin(), slots_.end());
    for (const auto& slot : slots) {
      if (slot->active) slot->callback();
    }
  }

 private:
  struct Slot {
    explicit Slot(std::function<void()> function) : callback(std::move(function)) {}
    std::function<void()> callback;
    bool active = true;
  };

  std::list<std::shared_ptr<Slot>> slots_;
};

}  // namespace zkgate::core

#endif  // ZKGATE_SERVER_CORE_BASE_SIGNAL_H_
