#ifndef ZKGATE_TESTS_SIM_ZOOKEEPER_ENSEMBLE_H_
#define ZKGATE_TESTS_SIM_ZOOKEEPER_ENSEMBLE_H_

#include <deque>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "tests/sim/base/process.h"
#include "tests/sim/zookeeper/connection.h"
#include "tests/sim/zookeeper/data_tree.h"
#include "tests/sim/zookeeper/server.h"

namespace zkgate::sim {

struct EnsembleOptions {
  Nanos tick = 2s;
  Nanos max_timeout = 40s;
  Nanos sweep_interval = 60s;
  Nanos latency = 1ms;
};

// Three ZooKeeper servers, and the leader's work: ordering writes and expiring sessions. A write
// commits the moment it reaches a leader that has a quorum, and each server learns of it later.
class Ensemble {
 public:
  enum class LeaderFault {
    kKilled,
    kFrozen,
    kIsolated,  // It serves its own clients for a while, even once another leads.
  };

  Ensemble(Scheduler& scheduler, EnsembleOptions options);

  const EnsembleOptions& options() const { return options_; }
  // How long servers take to give up on each other: syncLimit's usual five ticks.
  Nanos sync_limit() const { return 5 * options_.tick; }
  // The true state, which no server need have yet.
  const DataTree& tree() const { return tree_; }
  bool has_session(int64_t session) const { return sessions_.contains(session); }
  // Whether the server is in touch with a leader that has a quorum.
  bool Healthy(Server& server) const { return Heeds(server) && server.in_touch(); }
  bool whole();
  bool Leads(const Server& server) const { return &server == leader_; }
  void Observe(std::function<void(const Transaction&)> observer);

  // A connection to the server whose turn it is.
  Connection& Dial(Connection::Client& client, size_t turn);

  // An operator's write. False if it was refused or there is no quorum.
  bool WriteFromOutside(const std::vector<core::ZkOp>& ops);
  // As if children had come and gone until the directory's next sequence number is `next`.
  bool SkipSequence(const std::string& directory, int32_t next);

  // Faults. Each needs a whole ensemble, so that a quorum is lost only with the leader.
  Server& AnyFollower();
  // The follower loses the chosen directions of its link, serves on for `notice`, and rejoins
  // `downtime` after that.
  void CutFollower(Server& follower, bool up, bool down, Nanos notice, Nanos downtime);
  // Followers serve on for `notice`, and then none serves for `election`.
  void LoseLeader(LeaderFault fault, Nanos notice, Nanos election);

  // From servers.
  void OnAdmit(Connection& connection, Nanos timeout);
  void OnWrite(Connection& connection, const std::vector<core::ZkOp>& ops);
  void OnSync(Connection& connection);
  void OnClose(Connection& connection);
  void OnTouch(Server& server, int64_t session);

 private:
  struct Session {
    Nanos timeout;
    Nanos expiry{};
    const Server* owner = nullptr;  // Writes through any other server are refused.
  };

  bool Heeds(const Server& server) const { return leader_ != nullptr && &server != deposed_; }
  bool Owns(Connection& connection);
  void Commit(Transaction transaction, Connection* origin = nullptr);
  void EndSession(int64_t session, Transaction::Cause cause);
  void Touch(Session& session);
  void Elect(const Server* absent);
  void Every(Nanos period, void (Ensemble::*work)());
  void Ping();
  void Expire();
  void Sweep();

  Scheduler& scheduler_;
  EnsembleOptions options_;
  std::deque<Server> servers_;
  std::deque<Connection> connections_;
  std::vector<std::function<void(const Transaction&)>> observers_;

  Server* leader_ = nullptr;   // Null without a quorum.
  Server* deposed_ = nullptr;  // A lost leader that has not rejoined.
  bool deposed_has_proposals_ = false;
  // Writes that a lost leader took. The next one may or may not find them in its log.
  std::vector<std::pair<int64_t, std::vector<core::ZkOp>>> undecided_;
  int64_t epoch_ = 0;
  int64_t zxid_ = 0;
  Clock clock_;  // The leader's.

  DataTree tree_;
  std::deque<Transaction> log_;
  std::map<int64_t, Session> sessions_;
  int64_t last_session_ = 0;
};

}  // namespace zkgate::sim

#endif  // ZKGATE_TESTS_SIM_ZOOKEEPER_ENSEMBLE_H_
