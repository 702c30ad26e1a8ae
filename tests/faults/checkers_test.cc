#include "tests/faults/checkers.h"

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/support/files.h"

namespace zkgate::test {
namespace {

using enum Event::Kind;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::StartsWith;

constexpr int64_t kReader = kAnyNumberOfReaders;

absl::Time Second(int second) { return absl::FromUnixSeconds(second); }

Event Granted(int client, int64_t token, int at, int until, int64_t limit = 1) {
  return {kGranted, client, token, Second(at), Second(until), limit};
}
Event Promised(int client, int until) {
  return {.kind = kPromised, .client = client, .until = Second(until)};
}
Event Released(int client, int at) { return {kReleased, client, 0, Second(at)}; }
Event ReadWith(int client, int64_t token) { return {kRead, client, token}; }
Event Wrote(int client, int64_t token, int64_t value) {
  return {.kind = kWrote, .client = client, .token = token, .value = value};
}
Event Listed(int client, int64_t revision, int64_t anchor) {
  return {.kind = kListed, .client = client, .token = revision, .value = anchor};
}

auto Finds(const std::string& violation) { return ElementsAre(StartsWith(violation)); }

TEST(CheckExclusion, AcceptsAGrantAfterAReleaseOrAfterThePromiseRanOut) {
  EXPECT_THAT(CheckExclusion({Granted(0, 1, 0, 10), Released(0, 2), Granted(1, 2, 3, 13),
                              Granted(2, 3, 13, 23), Released(1, 20)}),
              IsEmpty());
}

TEST(CheckExclusion, CatchesAGrantBeforeTheRelease) {
  EXPECT_THAT(CheckExclusion({Granted(0, 1, 0, 10), Granted(1, 2, 3, 13), Released(0, 4)}),
              Finds("overlap"));
}

TEST(CheckExclusion, CatchesAGrantWithinTheRenewedPromiseOfAKilledHolder) {
  EXPECT_THAT(CheckExclusion({Granted(0, 1, 0, 10), Promised(0, 20), Granted(1, 2, 15, 25)}),
              Finds("overlap"));
}

TEST(CheckExclusion, GoesByTheClockAndNotByTheOrderOfRecording) {
  EXPECT_THAT(CheckExclusion({Granted(1, 2, 5, 15), Released(1, 6), Granted(0, 1, 0, 10)}),
              Finds("overlap"));
}

TEST(CheckExclusion, LetsReadersShareButNotWithAWriter) {
  History history = {Granted(0, 1, 0, 10, kReader), Granted(1, 2, 1, 11, kReader), Released(1, 2)};
  EXPECT_THAT(CheckExclusion(history), IsEmpty());
  history.push_back(Granted(2, 3, 5, 15));
  EXPECT_THAT(CheckExclusion(history), Finds("overlap"));
  EXPECT_THAT(CheckExclusion({Granted(0, 1, 0, 10), Granted(1, 2, 1, 11, kReader)}),
              Finds("overlap"));
}

TEST(CheckExclusion, CatchesOneHolderTooManyOfASemaphore) {
  History history = {Granted(0, 1, 0, 10, 2), Granted(1, 2, 1, 11, 2)};
  EXPECT_THAT(CheckExclusion(history), IsEmpty());
  history.push_back(Granted(2, 3, 2, 12, 2));
  EXPECT_THAT(CheckExclusion(history), Finds("overlap"));
}

TEST(CheckTokens, CatchesAFallingTokenAndARepeatedOne) {
  EXPECT_THAT(CheckTokens({Granted(0, 5, 0, 1), Granted(1, 6, 2, 3)}), IsEmpty());
  EXPECT_THAT(CheckTokens({Granted(0, 5, 0, 1), Granted(1, 4, 2, 3)}), Finds("falling"));
  EXPECT_THAT(CheckTokens({Granted(0, 5, 0, 1), Granted(1, 5, 2, 3)}), Finds("repeated"));
}

TEST(CheckTokens, OrdersReadersAgainstWritersOnly) {
  EXPECT_THAT(CheckTokens({Granted(0, 5, 0, 1, kReader), Granted(1, 4, 2, 3, kReader)}), IsEmpty());
  EXPECT_THAT(CheckTokens({Granted(0, 5, 0, 1, kReader), Granted(1, 4, 2, 3)}), Finds("falling"));
  EXPECT_THAT(CheckTokens({Granted(0, 5, 0, 1), Granted(1, 4, 2, 3, kReader)}), Finds("falling"));
}

TEST(CheckCounter, CatchesALostUpdate) {
  EXPECT_THAT(CheckCounter({ReadWith(0, 5), ReadWith(1, 5), Wrote(0, 5, 1), Wrote(1, 5, 1)}),
              Finds("lost update"));
}

TEST(CheckCounter, AcceptsARefusalOnlyOnceThePromiseHasRunOut) {
  History history = {Granted(0, 5, 0, 10), ReadWith(0, 5), ReadWith(1, 6),
                     Wrote(0, 5, 1),       Wrote(1, 6, 1), Released(0, 11)};
  EXPECT_THAT(CheckCounter(history), IsEmpty());
  history.back() = Released(0, 9);
  EXPECT_THAT(CheckCounter(history), Finds("refused"));
}

TEST(CheckViews, CatchesAFalseListAndAnOlderOne) {
  EXPECT_THAT(CheckViews({Listed(0, 7, 2), Listed(1, 6, 1), Listed(0, 7, 2)}), IsEmpty());
  EXPECT_THAT(CheckViews({Listed(0, 7, 2), {.kind = kStarted}, Listed(0, 6, 2)}), IsEmpty());
  EXPECT_THAT(CheckViews({Listed(0, 7, kNoAnchor)}), Finds("false list"));
  EXPECT_THAT(CheckViews({Listed(0, 7, 2), Listed(0, 6, 2)}), Finds("older list"));
  EXPECT_THAT(CheckViews({Listed(0, 7, 2), Listed(0, 8, 1)}), Finds("older list"));
}

TEST(CheckProgress, CatchesAClientWithNoRecentGrant) {
  const History history = {Granted(0, 1, 1, 2), Granted(1, 2, 5, 6), Released(0, 7)};
  EXPECT_THAT(CheckProgress(history, kGranted, 2, Second(0)), IsEmpty());
  EXPECT_THAT(CheckProgress(history, kGranted, 2, Second(3)), Finds("starved: client 0"));
  EXPECT_THAT(CheckProgress({}, kGranted, 1, Second(0)), Finds("starved"));
}

TEST(CheckOrphans, CatchesANodeThatStays) {
  EXPECT_THAT(CheckOrphans({"a", "b"}, {"c"}), IsEmpty());
  EXPECT_THAT(CheckOrphans({"a", "b"}, {"b", "c"}), Finds("orphan: b"));
}

TEST(HistoryFile, GivesEveryWriterAllEventsInOneOrder) {
  const TempDir folder;
  HistoryFile first(folder.path() / "lock");
  HistoryFile second(folder.path() / "lock");
  const Event event = {kListed, 1, INT64_MAX, Second(3), Second(4), kNoAnchor, 6};
  EXPECT_EQ(first.Append(Released(0, 1)), 0);
  EXPECT_EQ(second.Append(event), 1);
  EXPECT_EQ(first.Append(Released(0, 2)), 2);
  ASSERT_EQ(first.Read().size(), 3);
  EXPECT_EQ(ToString(first.Read()[1]), ToString(event));
}

}  // namespace
}  // namespace zkgate::test
