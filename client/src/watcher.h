#ifndef ZKGATE_CLIENT_SRC_WATCHER_H_
#define ZKGATE_CLIENT_SRC_WATCHER_H_

#include <functional>
#include <memory>
#include <utility>

#include "client/src/runtime.h"

namespace zkgate::client::internal {

// The inside of a handle on a live view: runs a WatchMachine of type M, and shows it as a View.
template <typename M, typename View>
class Watcher {
 public:
  // `render` makes the View, at most once for each version. M is made from its Link, `target` and
  // the Timing.
  template <typename Target>
  Watcher(std::shared_ptr<Runtime> runtime, View (*render)(const M&), const Target& target)
      : runtime_(std::move(runtime)),
        call_(std::make_shared<Call<M>>(*runtime_, target, runtime_->timing())),
        machine_(call_->machine()),
        render_(render) {}

  ~Watcher() {
    call_->Step([this](absl::Time /*now*/) {
      call_->Observe(nullptr);
      machine_.Stop();
    });
    on_change_.Stop();
  }

  // Blocks until there is a first view. `on_change` may be null.
  absl::Status Start(std::function<void(const View&)> on_change) {
    if (on_change) {
      on_change_.Set(runtime_->callbacks(), [this, on_change = std::move(on_change),
                                             last = std::shared_ptr<const View>()]() mutable {
        const std::shared_ptr<const View> view = Current();
        if (std::exchange(last, view) != view) on_change(*view);
      });
    }
    call_->Step([this](absl::Time now) {
      call_->Observe([this, seen = uint64_t{0}]() mutable {
        if (std::exchange(seen, machine_.version()) != machine_.version()) on_change_.Signal();
      });
      machine_.Start(now, runtime_->fail_fast());
    });
    call_->Await([this] { return machine_.version() != 0 || !machine_.status().ok(); });
    return runtime_->Explain(call_->Read([this] { return machine_.status(); }));
  }

  std::shared_ptr<const View> Current() {
    return call_->Read([this] {
      if (std::exchange(rendered_, machine_.version()) != machine_.version()) {
        view_ = std::make_shared<const View>(render_(machine_));
      }
      return view_;
    });
  }

 private:
  const std::shared_ptr<Runtime> runtime_;
  const std::shared_ptr<Call<M>> call_;
  M& machine_;
  View (*const render_)(const M&);
  uint64_t rendered_ = 0;
  std::shared_ptr<const View> view_;
  Notifier on_change_;
};

}  // namespace zkgate::client::internal

#endif  // ZKGATE_CLIENT_SRC_WATCHER_H_
