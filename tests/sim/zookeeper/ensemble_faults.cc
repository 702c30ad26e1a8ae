// The ensemble's faults and elections.

#include <utility>

#include "tests/sim/zookeeper/ensemble.h"

namespace zkgate::sim {

Server& Ensemble::AnyFollower() {
  while (true) {
    Server& server = scheduler_.random().Pick(servers_);
    if (&server != leader_) return server;
  }
}

void Ensemble::CutFollower(Server& follower, bool up, bool down, Nanos notice, Nanos downtime) {
  scheduler_.Trace(follower.name(), "FAULT cut from the leader", up ? " up" : "",
                   down ? " down" : "", ", serves on for ", Show(notice));
  if (up) follower.uplink().Cut();
  if (down) follower.downlink().Cut();
  scheduler_.After(notice, [&follower] { follower.Stop(); });
  scheduler_.After(notice + downtime, [this, &follower] {
    scheduler_.Trace(follower.name(), "rejoins");
    follower.Join(log_, options_.latency);
  });
}

void Ensemble::LoseLeader(LeaderFault fault, Nanos notice, Nanos election) {
  constexpr const char* kNames[] = {"killed", "frozen", "isolated"};
  Server& lost = *std::exchange(leader_, nullptr);
  scheduler_.Trace(lost.name(), "FAULT leader ", kNames[static_cast<int>(fault)], ", noticed in ",
                   Show(notice), ", election takes ", Show(election));
  deposed_ = &lost;
  deposed_has_proposals_ = false;
  for (Server& server : servers_) {
    if (&server == &lost) continue;
    server.uplink().Cut();
    server.downlink().Cut();
    scheduler_.After(notice, [&server] { server.Stop(); });
  }
  if (fault == LeaderFault::kKilled) lost.Stop();
  if (fault == LeaderFault::kFrozen) lost.Freeze();
  if (fault == LeaderFault::kIsolated) scheduler_.After(sync_limit(), [&lost] { lost.Stop(); });

  scheduler_.After(notice + election, [this, &lost] { Elect(&lost); });
  scheduler_.After(std::max(notice + election, sync_limit()) + options_.tick, [this, &lost] {
    scheduler_.Trace(lost.name(), "rejoins");
    deposed_ = nullptr;
    lost.Join(log_, options_.latency);
  });
}

void Ensemble::Elect(const Server* absent) {
  Random& random = scheduler_.random();
  undecided_.resize(random.Index(undecided_.size() + 1));
  for (const auto& [session, ops] : std::exchange(undecided_, {})) {
    Commit(tree_.Prepare(session, ops));
  }

  do {
    leader_ = &random.Pick(servers_);
  } while (leader_ == absent);
  scheduler_.Trace(leader_->name(), "leads");
  zxid_ = ++epoch_ << 32;
  clock_ = Clock(random);
  for (Server& server : servers_) {
    if (&server != absent) server.Join(log_, options_.latency);
  }
  // A new leader gives every session its whole timeout again.
  for (auto& [id, session] : sessions_) {
    session.owner = nullptr;
    Touch(session);
  }
  Every(options_.tick / 2, &Ensemble::Ping);
  Every(options_.sweep_interval, &Ensemble::Sweep);
  scheduler_.After(random.Between(0ns, options_.tick), [this, epoch = epoch_] {
    if (epoch == epoch_) Every(options_.tick, &Ensemble::Expire);
  });
}

}  // namespace zkgate::sim
