#ifndef ZKGATE_TESTS_SIM_ZOOKEEPER_FAKE_PORT_H_
#define ZKGATE_TESTS_SIM_ZOOKEEPER_FAKE_PORT_H_

#include <deque>
#include <functional>
#include <map>
#include <vector>

#include "absl/functional/function_ref.h"
#include "server/core/zookeeper_port.h"
#include "tests/sim/base/process.h"
#include "tests/sim/zookeeper/ensemble.h"

namespace zkgate::sim {

// The ZooKeeper client of one process. Like the real one it has no thread, so it pauses with it.
class FakePort : public core::ZooKeeperPort {
 public:
  using Event = absl::FunctionRef<void(core::ZooKeeperEvents&)>;

  // `deliver` hands an event to whoever uses the port.
  FakePort(Process& process, Ensemble& ensemble, std::function<void(Event)> deliver)
      : process_(process), ensemble_(ensemble), deliver_(std::move(deliver)) {}

  void Open(core::HandleId handle, absl::Duration timeout) override;
  void Submit(core::HandleId handle, core::ZkRequest request) override;
  void Close(core::HandleId handle) override;

  bool connected(core::HandleId handle) const;
  bool HasOwned(int64_t session) const;
  size_t open_handles() const;
  size_t watches() const;
  // Whether every open handle has a clear path to a quorum.
  bool InReach() const;

  // For faults.
  std::vector<Connection*> connections() const;
  // Until then, new connections get no answer.
  void Isolate(Nanos until) { isolated_until_ = until; }
  // Sees each request before it is sent, until it returns true.
  using Trap = std::function<bool(Connection&, const core::ZkRequest&)>;
  void SetTrap(Trap trap) { trap_ = std::move(trap); }

 private:
  class Handle final : public Connection::Client {
   public:
    Handle(FakePort& port, core::HandleId id, Nanos timeout);

    void Submit(core::ZkRequest request);
    void Close();

    void OnHandshake(Connection& from, int64_t session, Nanos timeout) override;
    void OnReply(Connection& from, core::ZkReply reply, int64_t zxid) override;
    void OnEvent(Connection& from, core::WatchEvent event, const std::string& path) override;
    void OnPong(Connection& from) override;
    void OnReset(Connection& from) override;

   private:
    friend class FakePort;

    template <typename F>
    void Hear(Connection& from, F task);
    void Dial();
    void Disconnect();
    void Tick();

    Nanos GiveUpAt() const;
    Nanos now() const { return port_.process_.scheduler().now(); }

    FakePort& port_;
    core::HandleId id_;
    Nanos timeout_;
    size_t turn_;
    Alarm alarm_;
    Connection* connection_ = nullptr;
    bool connected_ = false;
    bool closed_ = false;
    int failures_ = 0;
    int64_t session_ = 0;
    int64_t last_zxid_ = 0;
    Nanos dialed_{};  // Without a connection, when to dial.
    Nanos last_sent_{};
    Nanos last_heard_{};
    Nanos progressed_{};
    std::deque<core::ZkRequest> pending_;  // Without their ops.
    Watches watches_;
  };

  Process& process_;
  Ensemble& ensemble_;
  std::function<void(Event)> deliver_;
  std::map<core::HandleId, Handle> handles_;  // Closed ones stay, as tasks point to them.
  Nanos isolated_until_{};
  Trap trap_;
};

}  // namespace zkgate::sim

#endif  // ZKGATE_TESTS_SIM_ZOOKEEPER_FAKE_PORT_H_
