#ifndef ZKGATE_SERVER_RUNTIME_ENGINE_H_
#define ZKGATE_SERVER_RUNTIME_ENGINE_H_

#include <memory>
#include <mutex>
#include <thread>

#include "absl/status/statusor.h"
#include "absl/synchronization/notification.h"
#include "server/core/gateway.h"
#include "server/rpc/health.h"
#include "server/rpc/server.h"
#include "server/runtime/flags.h"
#include "server/runtime/host.h"
#include "server/runtime/watchdog.h"
#include "server/zookeeper/driver.h"

namespace zkgate::runtime {

// Runs the core. One thread waits on gRPC and one on ZooKeeper and the timers, and whichever has an
// event takes the mutex and runs the core itself. So the core sees one event at a time, and no
// request waits for another thread to wake.
class Engine {
 public:
  Engine(const Config& config, Host& host);
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  ~Engine();

  // Returns the port.
  absl::StatusOr<int> Start();
  // Drains the gateway, and returns when it has stopped.
  void Shutdown();

 private:
  void ServeRpc();
  void ServeZooKeeper();
  // With the mutex held, after a series of events.
  void Settle();
  void ReportReadiness();

  const Config config_;
  Host& host_;
  std::mutex mutex_;
  rpc::Server server_;
  rpc::Health health_;
  zookeeper::Driver driver_;
  core::Gateway gateway_;

  const int wake_;  // An eventfd that interrupts the ZooKeeper thread's poll.
  absl::Time polling_until_ = absl::InfinitePast();
  absl::Time next_complaint_;
  bool ready_ = false;
  bool draining_ = false;
  bool stopping_ = false;
  absl::Notification drained_;
  std::unique_ptr<Watchdog> watchdog_;
  std::thread rpc_thread_;
  std::thread zookeeper_thread_;
};

}  // namespace zkgate::runtime

#endif  // ZKGATE_SERVER_RUNTIME_ENGINE_H_
