#include <atomic>
#include <csignal>
#include <deque>
#include <iostream>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "tests/faults/scale.h"
#include "tests/support/gateway.h"
#include "tests/support/native_client.h"
#include "tests/support/streams.h"
#include "tests/support/zookeeper.h"
#include "zkgate/client/lock.h"
#include "zkgate/client/members.h"

namespace zkgate::test {
namespace {

constexpr int kRestartedGateways = 3;

class Restarts {
 public:
  Restarts(const Timing& timing, int count)
      : timing_(timing),
        count_(count),
        zookeeper_({.nodes = 3, .tick = timing.tick}),
        onlooker_(zookeeper_.address(), LookingOn()) {
    std::vector<std::string> addresses;
    addresses.reserve(kRestartedGateways);
    for (int i = 0; i < kRestartedGateways; ++i) {
      addresses.push_back(
          gateways_.emplace_back(zookeeper_.address(), timing.GatewayFlags()).address());
    }
    for (int i = 0; i < kRestartedGateways; ++i) {
      clients_.push_back(client::Client::Connect(
                             {.gateways = absl::StrJoin(addresses, ","), .lease = timing.lease})
                             .value());
      std::ranges::rotate(addresses, addresses.begin() + 1);
    }
    for (int i = 0; i < count; ++i) Populate(clients_[i % kRestartedGateways], std::to_string(i));
  }

  void Run() {
    // One watcher moves from gateway to gateway. The other stays, and sees every change.
    std::atomic<int> short_lists = 0;
    const auto moving = client::MemberWatch::Start(clients_[0], "s", [&](const auto& list) {
                          short_lists += std::ssize(list.members) != count_;
                        }).value();
    MembersStream staying(Connect(onlooker_.address()), "s", /*deltas=*/true);
    staying.Next();

    RestartEach(SIGTERM, "SIGTERM");
    RestartEach(SIGKILL, "SIGKILL");

    if (staying.ended() || moving.current()->stale) Fail("a watcher did not last");
    for (const auto& list : staying.responses()) {
      short_lists += list.snapshot() ? list.members_size() != count_ : list.removed_ids_size() > 0;
    }
    if (short_lists > 0)
      Fail(absl::StrCat("watchers saw members go ", short_lists.load(), " times"));
    std::cout << absl::StrFormat("%d locks and %d members: none lost, and none seen to go\n",
                                 count_, count_);
  }

 private:
  // Its marker is kept apart from those that RestartEach waits on.
  std::vector<std::string> LookingOn() const {
    std::vector<std::string> flags = timing_.GatewayFlags();
    flags.emplace_back("--gateway_root=/onlooker");
    return flags;
  }

  void Populate(const client::Client& client, const std::string& name) {
    locks_.push_back(client::Lock::Acquire(client, name).value());
    v1::Member member;
    member.set_id(name);
    member.set_address("app.example");
    members_.push_back(client::Registration::Join(client, "s", member).value());
  }

  void RestartEach(int signal, const char* signal_name) {
    NativeClient native(zookeeper_.address());
    const std::vector<std::string> markers = native.Children("/zkgate");
    if (markers.empty()) Fail("the gateways have no markers");
    for (Gateway& gateway : gateways_) {
      const std::vector<std::string> paths = MemberPaths();
      const absl::Time start = Now();
      gateway.process().Signal(signal);
      const int code = gateway.process().Wait(timing_.session_timeout + kPatience);
      if (signal == SIGTERM && code != 0) Fail(absl::StrCat("a gateway exited with ", code));
      const absl::Time exited = Now();
      gateway.Start();
      gateway.AwaitReady();
      AwaitRenewalsSince(exited);
      const std::vector<std::string> new_paths = MemberPaths();
      int moved = 0;
      for (int i = 0; i < count_; ++i) moved += paths[i] != new_paths[i];
      std::cout << absl::StrFormat(
                       "%s: exited in %.2f s, %d members moved, every lock renewed by %.2f s",
                       signal_name, absl::ToDoubleSeconds(exited - start), moved,
                       absl::ToDoubleSeconds(Now() - start))
                << std::endl;
    }
    // Whatever had not moved would go with its old session.
    for (const std::string& marker : markers) {
      if (!Eventually([&] { return !native.Exists("/zkgate/" + marker); },
                      timing_.session_timeout + kPatience)) {
        Fail("an old session did not end");
      }
    }
    CheckAllInZooKeeper(native);
  }

  void AwaitRenewalsSince(absl::Time since) const {
    const auto renewed = [&](const client::Lock& lock) {
      const absl::Time now = Now();
      const client::LockInfo info = lock.info();
      if (!info.loss.ok()) Fail("a lock was lost: " + info.loss.ToString());
      return now + info.time_left > since + timing_.lease;
    };
    for (const client::Lock& lock : locks_) {
      if (!Eventually([&] { return renewed(lock); })) Fail("a lock was not renewed");
    }
  }

  std::vector<std::string> MemberPaths() const {
    std::vector<std::string> paths;
    paths.reserve(count_);
    for (const client::Registration& member : members_) paths.push_back(member.info().path);
    return paths;
  }

  void CheckAllInZooKeeper(NativeClient& native) const {
    for (int i = 0; i < count_; ++i) {
      const client::Lock& lock = locks_[i];
      if (!lock.held() ||
          !clients_[0].CheckToken(std::to_string(i), lock.fencing_token()).value()) {
        Fail(absl::StrCat("lock ", i, " is not held: ", lock.info().loss.ToString()));
      }
      if (!Eventually([&] { return native.Exists(members_[i].info().path); })) {
        Fail(absl::StrCat("member ", i, " has no node"));
      }
    }
  }

  const Timing timing_;
  const int count_;
  const ZooKeeper zookeeper_;
  const Gateway onlooker_;
  std::deque<Gateway> gateways_;
  std::vector<client::Client> clients_;
  std::vector<client::Lock> locks_;
  std::vector<client::Registration> members_;
};

}  // namespace

void RestartEveryGateway(const Timing& timing, int count) { Restarts(timing, count).Run(); }

}  // namespace zkgate::test
