#include "client/src/callbacks.h"

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

namespace zkgate::client::internal {

class CallbackPool::State : public std::enable_shared_from_this<State> {
 public:
  void Post(std::function<void()> task) {
    const std::lock_guard lock(mutex_);
    tasks_.push_back(std::move(task));
    FindThread();
  }

  void Stop() {
    std::unique_lock lock(mutex_);
    stopping_ = true;
    lock.unlock();
    work_.notify_all();
    for (std::thread& thread : threads_) {
      if (thread.get_id() == std::this_thread::get_id()) {
        thread.detach();
      } else {
        thread.join();
      }
    }
  }

 private:
  void FindThread() {
    if (free_ > 0) return work_.notify_one();
    ++free_;
    threads_.emplace_back([self = shared_from_this()] { self->Work(); });
  }

  void Work() {
    std::unique_lock lock(mutex_);
    while (true) {
      work_.wait(lock, [this] { return stopping_ || !tasks_.empty(); });
      if (stopping_) return;
      std::function<void()> task = std::move(tasks_.front());
      tasks_.pop_front();
      --free_;
      if (!tasks_.empty()) FindThread();
      lock.unlock();
      std::exchange(task, nullptr)();
      lock.lock();
      ++free_;
    }
  }

  std::mutex mutex_;
  std::condition_variable work_;
  std::deque<std::function<void()>> tasks_;
  std::vector<std::thread> threads_;
  int free_ = 0;
  bool stopping_ = false;
};

CallbackPool::CallbackPool() : state_(std::make_shared<State>()) {}

CallbackPool::~CallbackPool() { state_->Stop(); }

void CallbackPool::Post(std::function<void()> task) { state_->Post(std::move(task)); }

struct Notifier::State {
  std::mutex mutex;
  std::condition_variable finished;
  std::function<void()> callback;
  bool signalled = false;
  bool posted = false;
  bool muted = false;
  std::thread::id runner;
};

void Notifier::Set(CallbackPool& pool, std::function<void()> callback) {
  pool_ = &pool;
  state_ = std::make_shared<State>();
  state_->callback = std::move(callback);
}

void Notifier::Signal() {
  if (state_ == nullptr) return;
  const std::lock_guard lock(state_->mutex);
  state_->signalled = true;
  if (state_->muted || std::exchange(state_->posted, true)) return;
  pool_->Post([state = state_] { Run(*state); });
}

void Notifier::Mute() {
  if (state_ == nullptr) return;
  const std::lock_guard lock(state_->mutex);
  state_->muted = true;
}

void Notifier::Stop() {
  if (state_ == nullptr) return;
  // Whatever the callback captured is destroyed here, after the unlock.
  std::function<void()> callback;
  std::unique_lock lock(state_->mutex);
  state_->muted = true;
  if (state_->runner == std::this_thread::get_id()) return;
  state_->finished.wait(lock, [this] { return state_->runner == std::thread::id(); });
  callback.swap(state_->callback);
}

void Notifier::Run(State& state) {
  std::unique_lock lock(state.mutex);
  state.runner = std::this_thread::get_id();
  while (std::exchange(state.signalled, false) && !state.muted) {
    lock.unlock();
    state.callback();
    lock.lock();
  }
  state.runner = {};
  state.posted = false;
  state.finished.notify_all();
}

}  // namespace zkgate::client::internal
