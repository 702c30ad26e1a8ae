// `register`, `members` and `services`.

#include <csignal>

#include "tests/ctl/fixture.h"
#include "tests/support/proxy.h"

namespace zkgate::test {
namespace {

using testing::HasSubstr;

// Each list that a `members --watch --json` has printed, as "ID=STATUS ...".
Words ListsOf(const Process& watch) {
  Words lists;
  for (const nlohmann::json& line : JsonLines(watch.out())) {
    std::string& list = lists.emplace_back(line["stale"] == true ? "stale" : "");
    for (const nlohmann::json& member : line["members"]) {
      list += (list.empty() ? "" : " ") + member["id"].get<std::string>() + "=" +
              member["status"].get<std::string>();
    }
  }
  return lists;
}

void AwaitList(const Process& watch, const std::string& list) {
  const bool seen = Eventually([&] {
    const Words lists = ListsOf(watch);
    return !lists.empty() && lists.back() == list;
  });
  if (!seen) Fail("the watcher never got to \"" + list + "\":\n" + watch.out());
}

TEST_F(CtlTest, AWatcherSeesServersComeDrainAndGo) {
  const auto watch = StartCtl({"members", "s", "--watch", "--json"});
  AwaitList(*watch, "");
  const auto one = StartCtl({"register", "s", "one:1", "--id", "1"});
  AwaitList(*watch, "1=up");
  const auto two = StartCtl({"register", "s", "two:2", "--id", "2", "--drain", "1h"});
  AwaitList(*watch, "1=up 2=up");
  one->Signal(SIGTERM);
  EXPECT_EQ(one->Wait(), 0);
  AwaitList(*watch, "2=up");
  two->Signal(SIGINT);
  AwaitList(*watch, "2=draining");
  two->Signal(SIGINT);
  EXPECT_EQ(two->Wait(), 0);
  AwaitList(*watch, "");
  EXPECT_THAT(ListsOf(*watch), testing::ElementsAre("", "1=up", "1=up 2=up", "1=draining 2=up",
                                                    "2=up", "2=draining", ""));
}

TEST_F(CtlTest, MembersAndServicesShowOursAndForeignOnes) {
  const auto ours = StartHolder({"register", "a/b", " [::1]:80\n", "--id", "节点", "--metadata",
                                 "z=[x,y]", "--metadata", "a=b=c\t"});
  native_.Create("/services/a/b/old", "host7", NativeClient::Kind::kEphemeral);
  native_.Create("/services/c/odd", "\xff\x01", NativeClient::Kind::kEphemeral);
  EXPECT_EQ(Ctl({"members", "a/b"}).out,
            "ID    ADDRESS   STATUS  METADATA\n"
            "old   host7     up\n"
            "节点  [::1]:80  up      a=b=c\\t z=[x,y]\n");
  EXPECT_EQ(CtlJson({"members", "a/b"})["members"][1], nlohmann::json::parse(R"(
      {"id": "节点", "address": "::1", "port": 80, "status": "up",
       "metadata": {"a": "b=c\t", "z": "[x,y]"}})"));
  EXPECT_EQ(CtlJson({"members", "c"})["members"][0]["data_base64"], "/wE=");
  EXPECT_EQ(Ctl({"services"}).out, "a/b\nc\n");
  EXPECT_EQ(CtlJson({"services"}).dump(), R"({"services":["a/b","c"]})");
}

TEST_F(CtlTest, AMemberLastsAsLongAsItsCommand) {
  const Finished finished = Ctl({"register", "s", "host:1", "--", "sh", "-c",
                                 "zkgatectl members s | grep -c \"^$ZKGATE_MEMBER_ID \"; exit 4"});
  EXPECT_EQ(finished.exit_code, 4);
  EXPECT_EQ(finished.out, "1\n");
  EXPECT_THAT(native_.Children("/services/s"), testing::IsEmpty());
}

TEST_F(CtlTest, TheMemberIsDrainingBeforeItsCommandIsToldToStop) {
  const auto server = StartHolder({"register", "s", "host:1", "--drain=0", "--", "bash", "-c", R"(
      trap 'zkgatectl members s; echo reloaded' HUP; trap 'zkgatectl members s; exit 9' TERM
      echo ready; while :; do sleep 0.02; done)"});
  server->Signal(SIGHUP);
  server->AwaitOut("reloaded");
  server->Signal(SIGTERM);
  EXPECT_EQ(server->Wait(), 9);
  EXPECT_THAT(server->out(), testing::MatchesRegex(".* up\nreloaded\n.* draining\n"));
}

TEST_F(CtlTest, AReplacedMemberStopsItsCommandAndLeavesTheNewOneAlone) {
  const auto plain = StartHolder({"register", "s", "host:1", "--id", "x"});
  const auto server =
      StartHolder({"register", "s", "host:2", "--id", "x", "--", "sh", "-c", "echo; exec cat"});
  EXPECT_EQ(plain->Wait(), 76);
  const auto newest = StartHolder({"register", "s", "host:3", "--id", "x"});
  EXPECT_EQ(server->Wait(), 76);
  EXPECT_THAT(server->err(), HasSubstr("has taken the id x"));
  EXPECT_EQ(CtlJson({"members", "s"})["members"][0]["port"], 3);
}

TEST_F(CtlTest, AKilledRegisterTakesItsCommandAndItsMemberWithIt) {
  const auto server = StartHolder(
      {"register", "s", "host:1", "--lease=0", "--", "sh", "-c", "sleep 60 & echo $!; wait"});
  kill(server->pid(), SIGKILL);
  EXPECT_TRUE(Eventually([&] { return ProcessState(std::stoi(server->out())) == 0; }));
  EXPECT_TRUE(Eventually([&] { return native_.Children("/services/s").empty(); }));
}

TEST_F(CtlTest, AWatchAndAMemberRideOutALostGateway) {
  Proxy link(gateway_.address());
  const auto member =
      StartHolder({"register", "s", "host:1", "--id=x", "--lease=0", "--gateway", link.address()});
  const auto watch = StartCtl({"members", "s", "-w", "--json", "--gateway", link.address()});
  AwaitList(*watch, "x=up");
  link.Refuse();
  member->AwaitOut("x is suspended");
  EXPECT_TRUE(Eventually([&] { return ListsOf(*watch).back().starts_with("stale"); }));
  link.Heal();
  member->AwaitOut("still trying\nx is up");
  AwaitList(*watch, "x=up");
}

}  // namespace
}  // namespace zkgate::test
