#include "client/src/watch_machine.h"

#include "client/src/unary_machine.h"
#include "tests/client/fake_link.h"

namespace zkgate::client::internal {
namespace {

class WatchMachineTest : public MachineTest<v1::WatchMembersRequest, v1::WatchMembersResponse> {
 protected:
  void SetUp() override { watch_.Start(now(), /*fail_fast=*/true); }
  Machine& machine() override { return watch_; }

  void FirstList() { Respond(1, "snapshot: true revision: 5 members { id: 'a' }"); }

  std::string Ids() const {
    std::string ids;
    for (const auto& [id, member] : watch_.members()) ids += id;
    return ids;
  }

  MemberWatchMachine watch_{link_, "web"};
};

TEST_F(WatchMachineTest, AppliesDeltasAndSnapshots) {
  EXPECT_TRUE(Last(1).deltas());
  FirstList();
  Respond(1, "revision: 6 upserted { id: 'c' } upserted { id: 'b' } removed_ids: 'a'");
  EXPECT_EQ(Ids(), "bc");
  Respond(1, "snapshot: true revision: 9 members { id: 'd' }");
  EXPECT_EQ(Ids(), "d");
}

TEST_F(WatchMachineTest, AHeartbeatIsNoChange) {
  FirstList();
  Respond(1, "revision: 5");
  FirstList();
  EXPECT_EQ(watch_.version(), 1U);
}

TEST_F(WatchMachineTest, IsStaleWhileDisconnectedAndNeverGoesBack) {
  FirstList();
  End(1);
  EXPECT_TRUE(watch_.stale());
  EXPECT_EQ(Last(2).min_revision(), 5);
  Respond(2, "snapshot: true revision: 4");
  EXPECT_EQ(Ids(), "a");
  Respond(3, "snapshot: true revision: 5 members { id: 'a' }");
  EXPECT_FALSE(watch_.stale());
}

TEST_F(WatchMachineTest, RefusesADeltaWithNoSnapshotBeforeIt) {
  Respond(1, "revision: 5");
  EXPECT_EQ(watch_.version(), 0U);
  EXPECT_EQ(newest(), 2U);
}

TEST_F(WatchMachineTest, NoticesASilentGateway) {
  FirstList();
  Pass(absl::Seconds(20));
  Respond(1, "revision: 5");
  Pass(absl::Seconds(24));
  EXPECT_FALSE(watch_.stale());
  Pass(absl::Seconds(1));
  EXPECT_TRUE(watch_.stale());
  EXPECT_TRUE(link_.stream(1).avoided);
}

TEST_F(WatchMachineTest, LeavesAGatewayThatStaysStale) {
  FirstList();
  Respond(1, "revision: 5 stale: true");
  Pass(absl::Seconds(2));
  Respond(1, "revision: 5 stale: true");
  Pass(absl::Seconds(1));
  EXPECT_EQ(newest(), 2U);
}

TEST_F(WatchMachineTest, FailsRatherThanShowAnEmptyList) {
  End(1);
  End(2);
  EXPECT_EQ(watch_.version(), 0U);
  EXPECT_TRUE(absl::IsUnavailable(watch_.status()));
  EXPECT_EQ(watch_.NextDeadline(), absl::InfiniteFuture());
}

class WriteMachineTest : public MachineTest<v1::RevokeLockRequest, v1::RevokeLockResponse> {
 protected:
  void SetUp() override { call_.Start(now(), request_, response_); }
  Machine& machine() override { return call_; }

  v1::RevokeLockRequest request_;
  v1::RevokeLockResponse response_;
  UnaryMachine call_{link_, {.method = "write", .idempotent = false}};
};

TEST_F(WriteMachineTest, IsRepeatedWhenItCannotHaveApplied) {
  EXPECT_TRUE(link_.stream(1).requests.empty());
  End(1);
  call_.OnConnected(now(), 2);
  End(2, Error(absl::StatusCode::kUnavailable, v1::ERROR_REASON_DRAINING, "draining"));
  call_.OnConnected(now(), 3);
  EXPECT_TRUE(link_.stream(3).half_closed);
  Respond(3, "revoked { owner: 'x' }");
  EXPECT_TRUE(call_.done() && call_.status().ok());
  EXPECT_EQ(response_.revoked_size(), 1);
}

TEST_F(WriteMachineTest, IsNeverRepeatedAfterAnUnknownOutcome) {
  call_.OnConnected(now(), 1);
  Pass(absl::Minutes(1));
  EXPECT_EQ(ReasonOf(call_.status()), v1::ERROR_REASON_OUTCOME_UNKNOWN);
  EXPECT_EQ(newest(), 1U);
}

}  // namespace
}  // namespace zkgate::client::internal
