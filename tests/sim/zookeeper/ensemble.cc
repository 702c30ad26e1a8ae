#include "tests/sim/zookeeper/ensemble.h"

#include <algorithm>
#include <utility>

#include "tests/sim/zookeeper/show.h"

namespace zkgate::sim {

Ensemble::Ensemble(Scheduler& scheduler, EnsembleOptions options)
    : scheduler_(scheduler), options_(options), clock_(scheduler.random()) {
  for (const char* name : {"zk1", "zk2", "zk3"}) servers_.emplace_back(scheduler, *this, name);
  Elect(nullptr);
}

bool Ensemble::whole() {
  return std::ranges::all_of(servers_, [this](Server& server) { return Healthy(server); });
}

void Ensemble::Observe(std::function<void(const Transaction&)> observer) {
  observers_.push_back(std::move(observer));
}

Connection& Ensemble::Dial(Connection::Client& client, size_t turn) {
  return connections_.emplace_back(scheduler_, options_.latency, client,
                                   servers_[turn % servers_.size()]);
}

bool Ensemble::WriteFromOutside(const std::vector<core::ZkOp>& ops) {
  Transaction transaction = tree_.Prepare(0, ops);
  if (leader_ == nullptr || transaction.code != core::ZkCode::kOk) return false;
  transaction.cause = Transaction::Cause::kOutsider;
  Commit(std::move(transaction));
  return true;
}

bool Ensemble::SkipSequence(const std::string& directory, int32_t next) {
  if (leader_ == nullptr || tree_.Find(directory) == nullptr) return false;
  const std::string path = directory + "/passing";
  Commit({.cause = Transaction::Cause::kOutsider,
          .changes = {{.type = Change::Type::kCreate, .path = path, .parent_creates = next},
                      {.type = Change::Type::kDelete, .path = path}}});
  return true;
}

void Ensemble::OnAdmit(Connection& connection, Nanos timeout) {
  Server& server = connection.server;
  int64_t id = connection.session;
  if (id == 0) {
    if (!Heeds(server)) {
      deposed_has_proposals_ = true;
      return;
    }
    id = ++last_session_;
    sessions_[id] = {.timeout = std::clamp(timeout, 2 * options_.tick, options_.max_timeout)};
    Commit({.cause = Transaction::Cause::kOpen, .session = id});
  }
  // Taking a session back needs no vote, so a lost leader does it too, and the real one never
  // hears.
  if (const auto it = sessions_.find(id); it == sessions_.end()) {
    id = 0;
  } else {
    timeout = it->second.timeout;
    if (Heeds(server)) {
      it->second.owner = &server;
      Touch(it->second);
    }
  }
  server.downlink().Send(
      [&connection, id, timeout] { connection.server.OnAdmitted(connection, id, timeout); });
}

void Ensemble::OnWrite(Connection& connection, const std::vector<core::ZkOp>& ops) {
  if (!Heeds(connection.server)) {
    deposed_has_proposals_ = true;
    if (leader_ == nullptr && has_session(connection.session)) {
      undecided_.emplace_back(connection.session, ops);
    }
  } else if (Owns(connection)) {
    // A write that a follower passes on touches nothing: only its answer to a ping does.
    if (&connection.server == leader_) Touch(sessions_.at(connection.session));
    Commit(tree_.Prepare(connection.session, ops), &connection);
  }
}

void Ensemble::OnSync(Connection& connection) {
  // A sync takes no vote either: it only waits for the proposals that are outstanding.
  if (!Heeds(connection.server) && deposed_has_proposals_) return;
  connection.server.downlink().Send([&connection] { connection.server.OnSynced(connection); });
}

void Ensemble::OnClose(Connection& connection) {
  if (Heeds(connection.server) && has_session(connection.session)) {
    EndSession(connection.session, Transaction::Cause::kClose);
  }
}

void Ensemble::OnTouch(Server& server, int64_t session) {
  const auto it = sessions_.find(session);
  if (Heeds(server) && it != sessions_.end()) Touch(it->second);
}

bool Ensemble::Owns(Connection& connection) {
  const auto it = sessions_.find(connection.session);
  if (it != sessions_.end() && it->second.owner == &connection.server) return true;
  connection.server.downlink().Send([&connection] { connection.server.Drop(connection); });
  return false;
}

void Ensemble::Commit(Transaction transaction, Connection* origin) {
  transaction.zxid = ++zxid_;
  transaction.time_ms = scheduler_.now() / 1ms;
  const Transaction& logged = log_.emplace_back(std::move(transaction));
  if (scheduler_.tracing()) scheduler_.Trace("zookeeper", Show(logged));
  for (const Change& change : logged.changes) tree_.Apply(change, logged);
  for (Server& server : servers_) {
    if (!server.serving() || !Heeds(server)) continue;
    if (origin != nullptr && &origin->server == &server) {
      server.downlink().Send([origin, &logged] { origin->server.OnCommit(logged, origin); });
    } else {
      server.downlink().Send([&server, &logged] { server.OnCommit(logged, nullptr); });
    }
  }
  for (const auto& observer : observers_) observer(logged);
}

void Ensemble::EndSession(int64_t session, Transaction::Cause cause) {
  sessions_.erase(session);
  Transaction transaction = {.cause = cause, .session = session};
  for (std::string& path : tree_.Paths()) {
    if (tree_.Find(path)->stored.ephemeral_owner != session) continue;
    transaction.changes.push_back({.type = Change::Type::kDelete, .path = std::move(path)});
  }
  Commit(std::move(transaction));
}

void Ensemble::Touch(Session& session) {
  session.expiry = scheduler_.now() + clock_.Lasts(session.timeout);
}

// Runs once a tick, which is what rounds each expiry up.
void Ensemble::Expire() {
  std::vector<int64_t> due;
  for (const auto& [id, session] : sessions_) {
    if (session.expiry < scheduler_.now()) due.push_back(id);
  }
  for (const int64_t id : due) EndSession(id, Transaction::Cause::kExpiry);
}

void Ensemble::Ping() {
  for (Server& server : servers_) {
    if (server.serving() && Heeds(server)) {
      server.downlink().Send([&server] { server.OnLeaderPing(); });
    }
  }
}

void Ensemble::Sweep() {
  for (const std::string& path : tree_.Paths()) {
    const DataTree::Node& node = *tree_.Find(path);
    if (!node.container || !node.children.empty() || node.creates == 0) continue;
    Commit({.cause = Transaction::Cause::kSweep,
            .changes = {{.type = Change::Type::kDelete, .path = path}}});
  }
}

void Ensemble::Every(Nanos period, void (Ensemble::*work)()) {
  scheduler_.After(clock_.Lasts(period), [this, period, work, epoch = epoch_] {
    if (leader_ == nullptr || epoch != epoch_) return;
    (this->*work)();
    Every(period, work);
  });
}

}  // namespace zkgate::sim
