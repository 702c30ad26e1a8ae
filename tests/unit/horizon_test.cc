#include "server/core/session/horizon.h"

#include "gtest/gtest.h"

namespace zkgate::core {
namespace {

absl::Time At(double seconds) { return absl::UnixEpoch() + absl::Seconds(seconds); }

Horizon ConnectedAtZero() {
  Horizon horizon(absl::Seconds(30), absl::Seconds(2));
  horizon.OnConnected(At(0), absl::Seconds(30));
  return horizon;
}

TEST(Horizon, AHandshakeCountsOnlyOnceAWriteIsConfirmed) {
  Horizon horizon = ConnectedAtZero();
  EXPECT_EQ(horizon.time(), absl::InfinitePast());
  horizon.OnWriteConfirmed(At(1), At(9));
  EXPECT_EQ(horizon.time(), At(28.5));
}

TEST(Horizon, AWriteCountsOnlyOnceTwoLaterOnesShowThatItWasReported) {
  Horizon horizon = ConnectedAtZero();
  horizon.OnWriteConfirmed(At(10), At(10.5));
  horizon.OnWriteConfirmed(At(11), At(11.5));  // Too soon for a ping to be sure.
  horizon.OnWriteConfirmed(At(12), At(14));
  horizon.OnWriteConfirmed(At(13), At(14.5));  // It may have gone ahead of the ping's answer.
  EXPECT_EQ(horizon.time(), At(28.5));
  horizon.OnWriteConfirmed(At(14.25), At(15));
  EXPECT_EQ(horizon.time(), At(38.5));
}

TEST(Horizon, WritesOnAnEarlierConnectionProveNothingOnTheNext) {
  Horizon horizon = ConnectedAtZero();
  horizon.OnWriteConfirmed(At(10), At(10));
  horizon.OnWriteConfirmed(At(12), At(12));
  horizon.OnConnected(At(5), absl::Seconds(30));
  horizon.OnWriteConfirmed(At(20), At(20));
  EXPECT_EQ(horizon.time(), At(33.5));
}

TEST(Horizon, ProbesKeepItACoverAheadWhateverTheSettings) {
  for (const auto& [timeout, tick] : {std::pair(30.0, 2.0), {4.0, 2.0}, {3.0, 0.2}, {1.0, 2.0}}) {
    Horizon horizon(absl::Seconds(timeout), absl::Seconds(tick));
    horizon.OnConnected(At(0), absl::Seconds(timeout));
    EXPECT_GT(horizon.cover(), absl::Seconds(timeout) / 4);
    for (absl::Time now = At(0); now < At(100); now += horizon.probe_interval()) {
      horizon.OnWriteConfirmed(now, now);
      ASSERT_GE(horizon.time() - (now + horizon.probe_interval()), horizon.cover()) << timeout;
      ASSERT_LT(horizon.time() - now, absl::Seconds(timeout)) << timeout;
    }
  }
}

}  // namespace
}  // namespace zkgate::core
