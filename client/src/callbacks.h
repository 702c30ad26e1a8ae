// Runs users' callbacks away from the thread that renews leases.

#ifndef ZKGATE_CLIENT_SRC_CALLBACKS_H_
#define ZKGATE_CLIENT_SRC_CALLBACKS_H_

#include <functional>
#include <memory>

namespace zkgate::client::internal {

// Starts a thread whenever all of its threads are busy, so that no task waits for a slow one.
class CallbackPool {
 public:
  CallbackPool();
  // May run on one of the pool's own threads.
  ~CallbackPool();

  void Post(std::function<void()> task);

 private:
  class State;
  std::shared_ptr<State> state_;
};

// One callback of one handle. It never runs twice at once, and signals that come while it runs
// become one more run.
class Notifier {
 public:
  // Does nothing until it is Set.
  Notifier() = default;
  Notifier(const Notifier&) = delete;
  Notifier& operator=(const Notifier&) = delete;
  ~Notifier() { Stop(); }

  void Set(CallbackPool& pool, std::function<void()> callback);
  void Signal();
  // No further run starts.
  void Mute();
  // Mutes, and waits for a run in progress unless called from it.
  void Stop();

 private:
  struct State;
  static void Run(State& state);

  CallbackPool* pool_ = nullptr;
  std::shared_ptr<State> state_;
};

}  // namespace zkgate::client::internal

#endif  // ZKGATE_CLIENT_SRC_CALLBACKS_H_
