#include <array>
#include <deque>

#include "absl/strings/str_format.h"
#include "tests/e2e/fixture.h"
#include "tests/support/zookeeper.h"

namespace zkgate::test {
namespace {

// A gateway that knows ZooKeeper only by names, which fake_network.c resolves.
class ZooKeeperNames : public EndToEnd {
 protected:
  static constexpr std::array kNames = {"a.test", "b.test", "c.test"};

  void TearDown() override {
    ASSERT_TRUE(gateway_.has_value());
    EXPECT_TRUE(gateway_->running());
    if (HasFailure()) std::cerr << gateway_->err();
  }

  Channel Start() {
    gateway_.emplace(std::vector<std::string>{ProgramPath("zkgate"),
                                              "--zookeeper=a.test,b.test,c.test" + chroot(),
                                              "--listen=" + port_.address(),
                                              "--session_timeout=15s", "--zookeeper_tick=200ms"},
                     Environment{{"LD_PRELOAD", ZKGATE_FAKE_NETWORK},
                                 {"FAKE_NAMES", names_.path()},
                                 {"ASAN_OPTIONS", "verify_asan_link_order=0"}});
    gateway_->AwaitOut("zkgate listening");
    return Connect(port_.address());
  }

  Channel StartServing() {
    Channel channel = Start();
    if (!Eventually([&] { return IsServing(channel); })) Fail("the gateway is not ready");
    return channel;
  }

  // A new address at which ZooKeeper answers. It is servers_.back().
  std::string NewServer() {
    const int port = PortOf(servers_.emplace_back(ZooKeeper::Shared().address()).address());
    return absl::StrFormat("127.1.%d.%d\n", port / 256, port % 256);
  }

  void Publish(const std::string& name, const std::string& addresses) {
    std::filesystem::rename(names_.Write("next", addresses), names_.path() / name);
  }

  // Waits until an unleased holder has been through an outage with its lock, and the gateway can
  // write and read again.
  void ExpectRecovery(const Channel& channel, Holder& holder) {
    holder.Await(LOCK_STATE_SUSPENDED);
    EXPECT_EQ(holder.Await(LOCK_STATE_HELD).fencing_token(), holder.first.fencing_token());
    ASSERT_TRUE(Eventually([&] { return IsServing(channel); }));
    const Holder other(channel, {.name = "other", .wait_timeout = kPatience});
    EXPECT_THAT(DescribeLock(channel, "other").value().holders(), SizeIs(1));
  }

  void ExpectTheLastAddressesToServe(const std::function<void(const char* name)>& spoil) {
    for (const char* name : kNames) Publish(name, NewServer());
    const Channel channel = StartServing();
    Holder holder(channel, {.name = "a"});
    for (const char* name : kNames) spoil(name);
    for (int outage = 0; outage < 2; ++outage) {
      for (Proxy& server : servers_) server.Reset();
      ExpectRecovery(channel, holder);
      for (const std::string name : kNames) gateway_->AwaitErr("no address for " + name);
    }
  }

  void ExpectTheOnlyLiveAddressToBeFound(int count) {
    std::string addresses;
    for (int i = 0; i < count; ++i) addresses += NewServer();
    Publish(kNames[0], addresses);
    for (Proxy& server : servers_) server.Refuse();
    servers_.back().Heal();
    const Channel channel = StartServing();
    Holder holder(channel, {.name = "a"});
    for (Proxy& live : servers_) {
      for (Proxy& server : servers_) server.Refuse();
      live.Heal();
      ExpectRecovery(channel, holder);
    }
  }

  const TempDir names_;
  std::deque<Proxy> servers_;
  const ReservedPort port_;
  std::optional<Process> gateway_;
};

TEST_F(ZooKeeperNames, EveryAddressMayChangeWithNoRestartAndNoLoss) {
  for (const char* name : kNames) Publish(name, NewServer());
  const Channel channel = StartServing();
  Holder holder(channel, {.name = "a"});
  Member member(channel, {.service = "s", .id = "m"});
  MembersStream watcher(channel, "s");
  watcher.AwaitIds({"m"});

  // Old addresses refuse the first time, and are silent the second.
  for (const bool silent : {false, true}) {
    const size_t old = servers_.size();
    for (const char* name : kNames) Publish(name, NewServer());
    for (size_t i = 0; i < old; ++i) silent ? servers_[i].BlackHole() : servers_[i].Refuse();
    ExpectRecovery(channel, holder);
  }
  zookeeper().Create("/services/s/n", "", kEphemeral);
  watcher.AwaitIds({"m", "n"});
  EXPECT_EQ(member.AwaitReply(member.Renew()).path(), member.first.path());
}

TEST_F(ZooKeeperNames, WhileAllLookupsFailTheLastAddressesServe) {
  ExpectTheLastAddressesToServe([&](const char* name) { Publish(name, ""); });
}

TEST_F(ZooKeeperNames, WhileAllLookupsHangTheLastAddressesServe) {
  ExpectTheLastAddressesToServe([&](const char* name) { Publish(name, "hang"); });
}

TEST_F(ZooKeeperNames, AGatewayThatStartsBeforeAnyResolvesServesOnceOneDoes) {
  const Channel channel = Start();
  for (const std::string name : kNames) gateway_->AwaitErr("no address for " + name);
  EXPECT_FALSE(IsServing(channel));
  Publish(kNames[1], NewServer());
  ASSERT_TRUE(Eventually([&] { return IsServing(channel); }));
  EXPECT_EQ(Holder(channel, {.name = "a"}).State(), LOCK_STATE_HELD);
}

TEST_F(ZooKeeperNames, TheOnlyLiveAddressOfTwoIsFound) { ExpectTheOnlyLiveAddressToBeFound(2); }

TEST_F(ZooKeeperNames, TheOnlyLiveAddressOfFourIsFound) { ExpectTheOnlyLiveAddressToBeFound(4); }

}  // namespace
}  // namespace zkgate::test
