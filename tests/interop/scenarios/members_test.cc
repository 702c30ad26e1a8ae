#include <csignal>
#include <list>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/interop/scenarios/languages.h"
#include "tests/support/streams.h"

namespace zkgate::test {
namespace {

// The members' ids, in the order of a list.
const std::vector<std::string> kIds = {"cpp:80", "go:80", "java:80", "node:80", "python:80"};

// How a watcher prints all the members when they have this status.
std::string AllAre(const std::string& status) {
  std::string line;
  for (const std::string& id : kIds) absl::StrAppend(&line, " ", id, "=MEMBER_STATUS_", status);
  return line + "\n";
}

std::string NewService() { return absl::StrCat("service", NextRequestId()); }

std::list<Program> StartServices(const std::string& gateways, const std::string& service) {
  std::list<Program> services;
  for (const char* language : kLanguages) {
    services.emplace_back(Launch{language, "service", {gateways, service, language, "80"}});
  }
  for (const Program& program : services) program.AwaitOut("registered");
  return services;
}

std::list<Program> StartWatchers(const std::string& gateways, const std::string& service) {
  std::list<Program> watchers;
  for (const char* language : kLanguages) {
    watchers.emplace_back(Launch{language, "watcher", {gateways, service}});
  }
  for (const Program& watcher : watchers) watcher.AwaitOut("members:");
  return watchers;
}

void ExpectAllToEndOn(const std::list<Program>& watchers, const std::string& line) {
  for (const Program& watcher : watchers) {
    EXPECT_TRUE(Eventually([&] { return absl::EndsWith(watcher.out(), line); })) << watcher.out();
  }
}

TEST(Members, EveryLanguageSeesEveryOtherJoinDrainAndLeave) {
  const QuickGateway gateway;
  const std::string service = NewService();
  const std::list<Program> watchers = StartWatchers(gateway.address(), service);
  const std::list<Program> services = StartServices(gateway.address(), service);
  ExpectAllToEndOn(watchers, "members:" + AllAre("UP"));

  for (const Program& program : services) program.Signal(SIGTERM);
  for (const Program& watcher : watchers) {
    for (const std::string& id : kIds) watcher.AwaitOut(id + "=MEMBER_STATUS_DRAINING");
  }
  for (const Program& program : services) {
    EXPECT_THAT(program.Wait(), testing::AnyOf(0, 128 + SIGTERM));
  }
  // They have left, and did not wait for their leases to run out.
  EXPECT_THAT(MembersStream(Connect(gateway.address()), service).Next().members(),
              testing::IsEmpty());
  ExpectAllToEndOn(watchers, "members:\n");
}

TEST(Members, GoWithTheirLeasesWhenFrozenAndComeBackWhenThawed) {
  const QuickGateway gateway;
  const std::string service = NewService();
  const std::list<Program> services = StartServices(gateway.address(), service);
  MembersStream watch(Connect(gateway.address()), service);
  watch.AwaitIds(kIds);
  for (const Program& program : services) program.Freeze();
  watch.AwaitIds({});
  for (const Program& program : services) program.Thaw();
  watch.AwaitIds(kIds);
}

TEST(Members, SayWhenANewerMemberHasReplacedThem) {
  const QuickGateway gateway;
  const std::string service = NewService();
  const std::list<Program> services = StartServices(gateway.address(), service);
  const Channel channel = Connect(gateway.address());
  std::list<RegisterStream> newer;
  for (const std::string& id : kIds) newer.emplace_back(channel).Join({service, id});
  for (const Program& program : services) {
    program.AwaitErr("has replaced");
    program.Signal(SIGTERM);
  }
  for (const Program& program : services) program.Wait();
  for (RegisterStream& member : newer) {
    EXPECT_EQ(member.AwaitReply(member.Renew()).state(), v1::REGISTRATION_STATE_REGISTERED);
  }
}

class MembersInAnOutage : public testing::TestWithParam<Outage> {};

TEST_P(MembersInAnOutage, StayListedAndWatchersFollow) {
  Outages gateways(GetParam());
  const std::string service = NewService();
  const std::list<Program> services = StartServices(gateways.addresses(), service);
  const std::list<Program> watchers = StartWatchers(gateways.addresses(), service);
  const Channel other = Connect(gateways.other());
  MembersStream witness(other, service);

  // This one has no client, so it goes after any lease that was running when the outage came.
  const std::string hourglass = NewService();
  MembersStream hourglass_watch(other, hourglass);
  gateways.Strike();
  RegisterStream sand(other);
  sand.Join({.service = hourglass, .id = "sand", .lease = kSession});
  hourglass_watch.AwaitIds({"sand"});
  hourglass_watch.AwaitIds({});

  ASSERT_THAT(witness.responses(), testing::Not(testing::IsEmpty()));
  for (const auto& list : witness.responses()) EXPECT_EQ(IdsOf(list.members()), kIds);
  RegisterStream newcomer(other);
  newcomer.Join({.service = service, .id = "z", .address = "z"});
  ExpectAllToEndOn(watchers, " z:80=MEMBER_STATUS_UP\n");
  for (const Program& watcher : watchers) {
    // The C++ client does not call a list stale if the next gateway answers at once.
    if (&watcher != &watchers.back()) watcher.AwaitOut("stale:" + AllAre("UP"));
  }
}

INSTANTIATE_TEST_SUITE_P(, MembersInAnOutage,
                         testing::Values(Outage::kStoppedBesideAnother, Outage::kKilledAndRestarted,
                                         Outage::kSilentBesideAnother),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace zkgate::test
