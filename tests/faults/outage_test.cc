#include <deque>

#include "tests/e2e/fixture.h"
#include "tests/support/zookeeper.h"

namespace zkgate::test {
namespace {

using CutOff = EndToEnd;

TEST_F(CutOff, AReleaseThatCannotReachZooKeeperIsCarriedOutLater) {
  const Channel channel = NewGatewayBehindLink();
  Holder holder(channel, {.name = "a"});
  Waiter waiter(gateway(), {.name = "a"});
  link().Refuse();
  holder.Await(LOCK_STATE_SUSPENDED);
  holder.Release();
  holder.Await(LOCK_STATE_RELEASED);
  EXPECT_THAT(zookeeper().Children("/locks/a"), SizeIs(2));

  // The session would last longer than the test's patience.
  link().Heal();
  waiter.Await(LOCK_STATE_HELD);
}

TEST_F(CutOff, ATimedAcquireIntoSilenceEndsAsUnavailableAndLeavesNoNode) {
  const Channel channel = NewGatewayBehindLink();
  Holder bystander(channel, {.name = "a", .mode = LOCK_MODE_READ});
  link().BlackHole();
  EXPECT_THAT(RefusalOf(channel, AcquireRequest({.name = "a", .wait_timeout = absl::Seconds(2)})),
              FailsWith(kUnavailable, ERROR_REASON_ZOOKEEPER_UNREACHABLE));

  // The create arrives now, and its node would keep a reader out.
  link().Heal();
  const Holder later(channel, {.name = "a", .mode = LOCK_MODE_READ, .wait_timeout = kPatience});
  EXPECT_TRUE(ComesToHave("/locks/a", 2));
}

// The first gateway is connected to the leader itself, and the second to any server.
class LeaderLoss : public testing::Test {
 protected:
  void ExpectNothingLost(const std::function<void()>& fault) {
    Holder leased(channels_[0], {.name = "a", .lease = kLongLease});
    leased.KeepRenewing();
    Holder unleased(channels_[0], {.name = "b"});
    std::deque<Waiter> waiters;
    for (int i = 0; i < 4; ++i) {
      AcquireFields fields = {.name = "a"};
      if (i < 2) fields.lease = kLongLease;
      waiters.emplace_back(channels_[i % 2], fields).KeepRenewing();
    }
    Member member(channels_[0], {.service = "s", .id = "m"});
    MembersStream watcher(channels_[1], "s");
    watcher.AwaitIds({"m"});
    const size_t lists_before = watcher.responses().size();

    fault();
    unleased.Await(LOCK_STATE_SUSPENDED);
    EXPECT_EQ(unleased.Await(LOCK_STATE_HELD).fencing_token(), unleased.first.fencing_token());
    EXPECT_NE(zookeeper_.Leader(), leader_);
    for (const auto& response : leased.responses()) EXPECT_EQ(response.state(), LOCK_STATE_HELD);

    LockStream* holder = &leased;
    int64_t token = leased.first.fencing_token();
    for (auto next = waiters.begin(); next != waiters.end(); holder = &*next++) {
      for (auto later = next; later != waiters.end(); ++later) {
        EXPECT_EQ(later->State(), LOCK_STATE_WAITING);
      }
      holder->Release();
      const int64_t earlier = std::exchange(token, next->Await(LOCK_STATE_HELD).fencing_token());
      EXPECT_GT(token, earlier);
    }
    const Member newcomer(channels_[0], {.service = "s", .id = "n"});
    watcher.AwaitIds({"m", "n"});
    const std::vector<v1::WatchMembersResponse> lists = watcher.responses();
    for (size_t i = lists_before; i < lists.size(); ++i) {
      EXPECT_THAT(IdsOf(lists[i].members()), testing::Contains("m"));
    }
  }

  std::unique_ptr<Gateway> StartOnLeader() {
    spare_.Refuse();
    auto gateway = std::make_unique<Gateway>(zookeeper_.address(leader_) + "," + spare_.address(),
                                             std::vector<std::string>{"--session_timeout=20s"});
    spare_.Heal();
    return gateway;
  }

  ZooKeeper zookeeper_{{.nodes = 3, .tick = absl::Milliseconds(200)}};
  const int leader_ = zookeeper_.Leader();
  Proxy spare_{zookeeper_.address((leader_ + 1) % 3)};
  const std::unique_ptr<Gateway> first_ = StartOnLeader();
  const Gateway second_{zookeeper_.address(), {"--session_timeout=20s"}};
  const std::array<Channel, 2> channels_ = {Connect(first_->address()), Connect(second_.address())};
};

TEST_F(LeaderLoss, LocksQueuesAndMembersSurviveAKilledLeader) {
  ExpectNothingLost([&] { zookeeper_.Kill(leader_); });
}

TEST_F(LeaderLoss, LocksQueuesAndMembersSurviveAFrozenLeader) {
  ExpectNothingLost([&] { zookeeper_.Freeze(leader_); });
}

}  // namespace
}  // namespace zkgate::test
