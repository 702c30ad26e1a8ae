#ifndef ZKGATE_CLIENT_SRC_LOOP_H_
#define ZKGATE_CLIENT_SRC_LOOP_H_

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <set>
#include <thread>
#include <utility>
#include <vector>

#include "absl/time/time.h"
#include "grpcpp/alarm.h"
#include "grpcpp/completion_queue.h"

namespace zkgate::client::internal {

class Driver;
class Stream;

// The one thread of a client that takes gRPC's completions and runs timers. It keeps each stream
// alive until gRPC is done with it, and each driver while it has a timer. No user code runs on it.
class Loop {
 public:
  Loop();

  // Cancels the streams that are left and ends the thread, which must happen before destruction.
  // No other thread may be using a driver.
  void Stop();

  grpc::CompletionQueue& queue() { return queue_; }
  // Once true, drivers are told nothing more.
  bool stopping() const { return stopping_; }

  void Add(std::shared_ptr<Stream> stream);
  void Remove(const std::shared_ptr<Stream>& stream);

  // Moves the driver's timer. An infinite time stands for none.
  void MoveTimer(const std::shared_ptr<Driver>& driver, absl::Time from, absl::Time to);
  std::vector<std::shared_ptr<Driver>> DriversWithTimers();

 private:
  void Run();
  void RunTimers(absl::Time now);
  // Returns false once the queue is shut down.
  bool Poll(absl::Duration longest);
  // These two need `mutex_`.
  void Wake();
  void NoteEarliest();

  grpc::CompletionQueue queue_;
  std::atomic<bool> stopping_ = false;
  // The first of `timers_`, in nanoseconds, so that an event can check it without the mutex.
  std::atomic<int64_t> earliest_ = INT64_MAX;

  std::mutex mutex_;
  std::set<std::pair<absl::Time, std::shared_ptr<Driver>>> timers_;
  std::set<std::shared_ptr<Stream>> streams_;
  grpc::Alarm alarm_;
  bool waking_ = false;

  std::thread thread_;
};

}  // namespace zkgate::client::internal

#endif  // ZKGATE_CLIENT_SRC_LOOP_H_
