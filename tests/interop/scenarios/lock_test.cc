// Most scenarios wait for a lease to pass, so each runs all the languages at once, a lock each.

#include <algorithm>
#include <csignal>
#include <list>
#include <map>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/interop/scenarios/contest.h"
#include "tests/interop/scenarios/languages.h"
#include "tests/support/files.h"
#include "tests/support/proxy.h"
#include "tests/support/streams.h"

namespace zkgate::test {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

// A lock for each language, held in that language through `holders`, with one waiter who uses
// `waiters`. The waiter is in C++, which is quick to start, unless `alike`.
std::list<Contest> StartContests(const std::string& holders, const std::string& waiters,
                                 const std::string& observer, bool alike = false) {
  std::list<Contest> contests;
  for (const char* language : kLanguages) {
    contests.emplace_back(language, observer).StartWorker(language, holders);
  }
  for (Contest& contest : contests) {
    contest.AwaitTurns(1);
    contest.StartWorker(alike ? contest.language() : "cpp", waiters);
  }
  for (const Contest& contest : contests) contest.AwaitWaiters(1);
  return contests;
}

std::list<Contest> StartContests(const Gateway& gateway) {
  return StartContests(gateway.address(), gateway.address(), gateway.address());
}

void Stop(Program& worker) {
  worker.Signal(SIGTERM);
  // A JVM reports the signal even when it has cleaned up.
  EXPECT_THAT(worker.Wait(), testing::AnyOf(0, 128 + SIGTERM));
}

TEST(Locks, PassFromLanguageToLanguageInOrderOfArrival) {
  const QuickGateway gateway;
  Contest contest("all", gateway.address());
  std::vector<Program*> queue = {&contest.StartWorker("cpp", gateway.address())};
  contest.AwaitTurns(1);
  for (const char* language : kLanguages) {
    queue.push_back(&contest.StartWorker(language, gateway.address()));
    contest.AwaitWaiters(static_cast<int>(queue.size()) - 1);
  }
  for (size_t turn = 1; turn <= queue.size(); ++turn) {
    contest.AwaitTurns(turn);
    Stop(*queue[turn - 1]);
    const v1::DescribeLockResponse lock = contest.Describe();
    EXPECT_EQ(lock.holders_size() + lock.waiters_size(), queue.size() - turn) << "turn " << turn;
  }
  contest.ExpectOrderlyTurns(queue.size());
}

TEST(Locks, KeepACounterThatAllLanguagesRaceFor) {
  constexpr int kEach = 100;
  const std::array<QuickGateway, 2> gateways;
  const TempDir folder;
  const std::string counter = folder.Write("counter", "0");
  std::list<Program> probes;
  for (const char* language : kLanguages) {
    const std::string gateway = gateways.at(probes.size() % 2).address();
    probes.emplace_back(Launch{language, "probe", {gateway, "count", counter}}).Write("1\n");
  }
  for (Program& probe : probes) probe.AwaitOut("\n");
  for (Program& probe : probes) {
    probe.Write(absl::StrCat(kEach - 1, "\n"));
    probe.CloseInput();
  }
  for (Program& probe : probes) EXPECT_EQ(probe.Wait(), 0);
  EXPECT_EQ(ReadFile(counter), absl::StrCat(kEach * kLanguages.size()));
}

TEST(Locks, AWaiterThatIsStoppedLeavesTheQueue) {
  const QuickGateway gateway;
  Contest contest("all", gateway.address());
  contest.StartWorker("cpp", gateway.address());
  contest.AwaitTurns(1);
  std::vector<Program*> waiters;
  waiters.reserve(kLanguages.size());
  for (const char* language : kLanguages) {
    waiters.push_back(&contest.StartWorker(language, gateway.address()));
  }
  contest.AwaitWaiters(kLanguages.size());
  for (Program* waiter : waiters) Stop(*waiter);
  EXPECT_THAT(contest.Describe().waiters(), IsEmpty());
  contest.ExpectOrderlyTurns(1);
}

TEST(Locks, ARefusalIsReportedAndNotRetried) {
  const QuickGateway gateway;
  std::list<Program> workers;
  for (const char* language : kLanguages) {
    workers.emplace_back(Launch{language, "worker", {gateway.address(), "a/../b"}});
  }
  for (const Program& worker : workers) {
    EXPECT_EQ(worker.Wait(), 1);
    EXPECT_THAT(worker.err(), HasSubstr("a/../b"));
  }
}

TEST(Locks, PassOnWhenTheHolderCrashes) {
  const QuickGateway gateway;
  std::list<Contest> contests = StartContests(gateway);
  for (Contest& contest : contests) contest.first().Kill();
  for (const Contest& contest : contests) {
    contest.AwaitTurns(2);
    contest.ExpectOrderlyTurns(2);
  }
}

TEST(Locks, AHolderThatIsCutOffStopsBeforeTheNextStarts) {
  const QuickGateway gateway;
  Proxy link(gateway.address());
  std::list<Contest> contests = StartContests(link.address(), gateway.address(), gateway.address());
  link.BlackHole();
  for (Contest& contest : contests) {
    contest.AwaitTurns(2);
    contest.ExpectFirstToReportLoss();
    contest.ExpectOrderlyTurns(2);
  }
}

TEST(Locks, AHolderThatWakesFromAPauseStartsNoNewStep) {
  const QuickGateway gateway;
  std::list<Contest> contests = StartContests(gateway);
  for (Contest& contest : contests) contest.first().Freeze();
  for (Contest& contest : contests) {
    contest.AwaitTurns(2);
    const std::vector<int64_t> before = contest.Steps();
    contest.first().Thaw();
    contest.ExpectFirstToReportLoss();
    // The pause may have fallen between a check and its step. Only fencing stops that one.
    EXPECT_LE(std::ranges::count(contest.Steps(), before.front()),
              std::ranges::count(before, before.front()) + 1)
        << contest.name();
  }
}

TEST(Locks, ARevokedHolderStopsBeforeTheNextStarts) {
  const QuickGateway gateway;
  std::list<Contest> contests = StartContests(gateway);
  for (Contest& contest : contests) {
    v1::RevokeLockRequest request;
    request.set_name(contest.name());
    ASSERT_TRUE(
        Call(Connect(gateway.address()), &v1::Coordination::Stub::RevokeLock, request).ok());
    contest.ExpectFirstToReportLoss();
    contest.AwaitTurns(2);
    contest.ExpectOrderlyTurns(2);
  }
}

TEST(Locks, ADroppedHandleIsNeitherASilentReleaseNorAnEndlessHold) {
  const QuickGateway gateway;
  // Its steps show when more than a lease has passed.
  Contest clock("clock", gateway.address());
  std::list<Contest> contests;
  std::map<std::string, Program> probes;
  for (const char* language : kLanguages) {
    const std::string& name = contests.emplace_back(language, gateway.address()).name();
    probes.emplace(language, Launch{language, "probe", {gateway.address(), "drop", name}});
  }
  for (Contest& contest : contests) {
    probes.at(contest.language()).AwaitOut("held");
    contest.StartWorker("cpp", gateway.address());
    contest.AwaitWaiters(1);
  }
  clock.StartWorker("cpp", gateway.address());
  clock.AwaitSteps(kStepsPastTheSession);
  for (const Contest& contest : contests) {
    EXPECT_THAT(contest.Steps(), IsEmpty()) << contest.name();
    probes.at(contest.language()).Write("\n");
  }
  for (const Contest& contest : contests) {
    contest.AwaitTurns(1);
    EXPECT_TRUE(probes.at(contest.language()).running()) << contest.name();
  }
  // In the other languages the lock ends with its scope, so no code is left that relies on it.
  for (const char* language : {"python", "java"}) probes.at(language).AwaitErr("was dropped");
}

TEST(Locks, TheReadmeExampleWaitsItsTurnAndReleases) {
  const QuickGateway gateway;
  const std::string script = absl::StrCat(kExamples, "/python/quickstart.py");
  EXPECT_LT(std::ranges::count(ReadFile(script), '\n'), 10);
  const Channel channel = Connect(gateway.address());
  LockStream rival(channel);
  rival.Acquire({.name = "report"});
  rival.Await(v1::LOCK_STATE_HELD);
  LockWatchStream watch(channel, "report");
  const Process example({kPython, script}, {{"ZKGATE_GATEWAY", gateway.address()}});
  watch.AwaitThat([](const auto& lock) { return lock.waiters_size() == 1; });
  EXPECT_EQ(example.out(), "");
  rival.Release();
  EXPECT_EQ(example.Wait(), 0) << example.err();
  EXPECT_THAT(example.out(), testing::ContainsRegex("fencing token [1-9]"));
  watch.AwaitThat([](const auto& lock) { return lock.holders().empty(); });
}

class LocksInAnOutage : public testing::TestWithParam<Outage> {};

TEST_P(LocksInAnOutage, HoldersKeepTheirTokensAndWaitersTheirPlaces) {
  Outages gateways(GetParam());
  std::list<Contest> contests =
      StartContests(gateways.addresses(), gateways.addresses(), gateways.other(), /*alike=*/true);
  // A resume renames the node, but for the sequence number that is its place.
  const auto place = [](const Contest& contest) {
    const std::string node = contest.Describe().waiters().at(0).node();
    return node.substr(node.rfind('-'));
  };
  std::map<std::string, std::string> places;
  for (const Contest& contest : contests) places[contest.name()] = place(contest);

  gateways.Strike();
  contests.front().AwaitSteps(contests.front().Steps().size() + kStepsPastTheSession);
  for (Contest& contest : contests) {
    contest.AwaitSteps(contest.Steps().size() + 2);
    contest.ExpectOrderlyTurns(1);
    ASSERT_THAT(contest.Describe().waiters(), SizeIs(1)) << contest.name();
    EXPECT_EQ(place(contest), places[contest.name()]) << contest.name();
    Stop(contest.first());
    contest.AwaitTurns(2);
    contest.ExpectOrderlyTurns(2);
  }
}

INSTANTIATE_TEST_SUITE_P(, LocksInAnOutage,
                         testing::Values(Outage::kStoppedBesideAnother, Outage::kKilledAndRestarted,
                                         Outage::kSilentBesideAnother),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace zkgate::test
