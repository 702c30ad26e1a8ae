#include "nlohmann/json.hpp"
#include "tests/e2e/fixture.h"
#include "tests/support/files.h"

namespace zkgate::test {
namespace {

using Members = EndToEnd;

TEST_F(Members, AWatcherSeesServersGoOnAndOffLine) {
  MembersStream watcher(NewGateway(), "/servers");
  EXPECT_THAT(watcher.Next().members(), IsEmpty());
  Member first(gateway(), {.service = "/servers", .id = "Server1"});
  EXPECT_THAT(IdsOf(watcher.Next().members()), ElementsAre("Server1"));
  Member second(gateway(), {.service = "/servers", .id = "Server2"});
  EXPECT_THAT(IdsOf(watcher.Next().members()), ElementsAre("Server1", "Server2"));
  first.Leave();
  EXPECT_THAT(IdsOf(watcher.Next().members()), ElementsAre("Server2"));
  second.Cancel();
  EXPECT_THAT(watcher.Next().members(), IsEmpty());
}

TEST_F(Members, AWatcherSeesServersThatRegisterStraightInZooKeeper) {
  MembersStream watcher(gateway(), "/servers");
  const auto next_hosts = [&] {
    const v1::WatchMembersResponse response = watcher.Next();
    std::vector<std::string> hosts;
    for (const v1::Member& member : response.members()) hosts.push_back(member.address());
    return hosts;
  };
  auto first = NewNativeClient();
  auto second = NewNativeClient();
  EXPECT_THAT(next_hosts(), IsEmpty());
  first->Create("/servers/server", "Server1", kEphemeralSequential);
  EXPECT_THAT(next_hosts(), ElementsAre("Server1"));
  second->Create("/servers/server", "Server2", kEphemeralSequential);
  EXPECT_THAT(next_hosts(), ElementsAre("Server1", "Server2"));
  first.reset();
  EXPECT_THAT(next_hosts(), ElementsAre("Server2"));
  second.reset();
  EXPECT_THAT(next_hosts(), IsEmpty());
}

TEST_F(Members, AMemberIsStoredAsCuratorsDiscoveryStoresIt) {
  const Member member(gateway(), {.service = "web", .address = "web1.example", .port = 8080});
  EXPECT_THAT(member.first.member_id(), testing::Not(IsEmpty()));
  EXPECT_EQ(member.first.path(), OnlyChild("/services/web"));
  const NativeClient::Node node = zookeeper().Get(member.first.path()).value();
  EXPECT_NE(node.ephemeral_owner, 0);
  const auto json = nlohmann::json::parse(node.data);
  EXPECT_EQ(json.at("name"), "web");
  EXPECT_EQ(json.at("id"), member.first.member_id());
  EXPECT_EQ(json.at("address"), "web1.example");
  EXPECT_EQ(json.at("port"), 8080);

  const v1::Member listed = ListMembers(gateway(), "web").value().members().at(0);
  EXPECT_EQ(listed.status(), MEMBER_STATUS_UP);
  EXPECT_EQ(listed.data(), node.data);
}

TEST_F(Members, AnUpdateReplacesTheWholeMember) {
  Member member(gateway(), {.service = "服务", .id = "甲"});
  MembersStream watcher(NewGateway(), "服务");
  watcher.AwaitIds({"甲"});
  v1::Member changed = MemberAt("2001:db8::1", 81);
  changed.set_status(MEMBER_STATUS_DRAINING);
  (*changed.mutable_metadata())["区域"] = "\"东\"\n";
  member.Update(changed);
  const v1::Member seen = watcher.Next().members().at(0);
  EXPECT_EQ(seen.id(), "甲");
  EXPECT_EQ(seen.address(), "2001:db8::1");
  EXPECT_EQ(seen.port(), 81);
  EXPECT_EQ(seen.status(), MEMBER_STATUS_DRAINING);
  EXPECT_EQ(seen.metadata().size(), 1);
  EXPECT_EQ(seen.metadata().at("区域"), "\"东\"\n");

  member.Update(MemberAt("host", 82));
  const v1::Member plain = watcher.Next().members().at(0);
  EXPECT_EQ(plain.status(), MEMBER_STATUS_UP);
  EXPECT_TRUE(plain.metadata().empty());
}

TEST_F(Members, AStreamThatLeftCanJoinAgainAndHalfClosingIsNotLeaving) {
  Member member(gateway(), {.service = "s", .id = "a"});
  member.Leave();
  member.Await(REGISTRATION_STATE_LEFT);
  EXPECT_THAT(zookeeper().Children("/services/s"), IsEmpty());
  member.Join({.service = "t", .id = "b"});
  member.HalfClose();
  EXPECT_EQ(member.Await(REGISTRATION_STATE_REGISTERED).member_id(), "b");
  EXPECT_TRUE(Eventually([&] { return !zookeeper().Exists("/services/s"); }));
  EXPECT_THAT(IdsOf(ListMembers(gateway(), "t").value().members()), ElementsAre("b"));
  EXPECT_FALSE(member.ended());
}

TEST_F(Members, AJoinWithTheSameIdReplacesTheMemberWithNoGap) {
  const Channel other = NewGateway();
  std::list<Member> members;
  members.emplace_back(gateway(), JoinFields{.service = "s", .id = "a", .port = 1});
  MembersStream watcher(NewGateway(), "s");
  watcher.AwaitIds({"a"});
  for (uint32_t port = 2; port < 10; ++port) {
    Member& older = members.back();
    members.emplace_back(port % 3 == 0 ? gateway() : other,
                         JoinFields{.service = "s", .id = "a", .port = port});
    older.Await(REGISTRATION_STATE_REPLACED);
    EXPECT_THAT(older.AwaitEnd(), FailsWith(kAborted, ERROR_REASON_REPLACED));
  }
  watcher.AwaitThat([](const auto& r) { return !r.members().empty() && r.members(0).port() == 9; });
  for (const auto& seen : watcher.responses()) EXPECT_THAT(IdsOf(seen.members()), ElementsAre("a"));
  EXPECT_TRUE(ComesToHave("/services/s", 1));
}

TEST_F(Members, AJoinNeverRemovesAPersistentNode) {
  zookeeper().Create("/services/s/a", "static.example:80");
  RegisterStream member(gateway());
  member.Join({.service = "s", .id = "a"});
  ASSERT_TRUE(Eventually([&] { return member.ended() || !member.responses().empty(); }));
  EXPECT_EQ(zookeeper().Get("/services/s/a").value().data, "static.example:80");
}

TEST_F(Members, ForeignNodesAreListedEvenIfUnreadableButDirectoriesAreNot) {
  const std::string garbage("\xff\0{", 3);
  zookeeper().Create("/services/s/garbage", garbage, kEphemeral);
  zookeeper().Create("/services/s/static", "db.example:5432");
  const Member nested(gateway(), {.service = "s/nested"});
  MembersStream watcher(gateway(), "s");
  const v1::WatchMembersResponse list = watcher.Next();
  ASSERT_THAT(IdsOf(list.members()), ElementsAre("garbage", "static"));
  EXPECT_EQ(list.members(0).status(), MEMBER_STATUS_UNKNOWN);
  EXPECT_EQ(list.members(0).data(), garbage);
  EXPECT_EQ(list.members(1).address(), "db.example");
  EXPECT_EQ(list.members(1).port(), 5432);

  zookeeper().Set("/services/s/static", "db.example:5433");
  EXPECT_EQ(watcher.Next().members().at(1).port(), 5433);
}

TEST_F(Members, DeltasFollowOneSnapshot) {
  Member first(gateway(), {.service = "s", .id = "a"});
  MembersStream watcher(gateway(), "s", /*deltas=*/true);
  watcher.AwaitIds({"a"});
  const auto expect_delta = [&](auto upserted, auto removed) {
    const v1::WatchMembersResponse delta = watcher.Next();
    EXPECT_FALSE(delta.snapshot());
    EXPECT_THAT(delta.members(), IsEmpty());
    EXPECT_THAT(IdsOf(delta.upserted()), upserted);
    EXPECT_THAT(delta.removed_ids(), removed);
  };
  Member second(gateway(), {.service = "s", .id = "b"});
  expect_delta(ElementsAre("b"), IsEmpty());
  first.Update(MemberAt("moved", 1));
  expect_delta(ElementsAre("a"), IsEmpty());
  second.Leave();
  expect_delta(IsEmpty(), ElementsAre("b"));
}

TEST_F(Members, RevisionsRiseWithEachChangeAndAcrossGateways) {
  MembersStream watcher(gateway(), "s");
  int64_t revision = watcher.Next().revision();
  const auto expect_rise = [&] {
    const int64_t next = watcher.Next().revision();
    EXPECT_GT(next, std::exchange(revision, next));
    EXPECT_GE(MembersStream(NewGateway(), "s", false, revision).Next().revision(), revision);
  };
  Member member(gateway(), {.service = "s"});
  expect_rise();
  member.Update(MemberAt("moved", 1));
  expect_rise();
  member.Leave();
  expect_rise();
  ASSERT_TRUE(Eventually([&] { return !zookeeper().Exists("/services/s"); }));
  EXPECT_GE(ListMembers(NewGateway(), "s").value().revision(), revision);
  const Member again(gateway(), {.service = "s", .id = "a"});
  EXPECT_GT(watcher.AwaitIds({"a"}).revision(), revision);
}

TEST_F(Members, AMemberWhoseNodeIsDeletedExpires) {
  Member member(gateway(), {.service = "s"});
  zookeeper().Delete(member.first.path());
  member.Await(REGISTRATION_STATE_EXPIRED);
  EXPECT_THAT(member.AwaitEnd(), FailsWith(kAborted, ERROR_REASON_NODE_DELETED));
}

TEST_F(Members, WatchersSeeAKilledMemberGo) {
  Process member({ProgramPath("unleased_client"), StartGateway().address(), "member", "s"});
  MembersStream watcher(gateway(), "s");
  watcher.AwaitIds({"unleased"});
  member.Kill();
  watcher.AwaitIds({});
}

TEST_F(Members, AJoinCannotReplaceALocksClaim) {
  Holder holder(gateway(), {.name = "a"});
  const std::string claim = DescribeLock(gateway(), "a").value().holders(0).node();
  for (const std::string& id : {claim, std::string(32, 'a') + "__lock__0000000000"}) {
    EXPECT_THAT(RefusalOf(gateway(), JoinRequest({.service = "/locks/a", .id = id})),
                FailsWith(kInvalidArgument, ERROR_REASON_BAD_FIELD, "member.id"));
  }
  EXPECT_EQ(holder.State(), LOCK_STATE_HELD);
}

TEST_F(Members, AJoinThatItsClientGaveUpOnDoesNotReplaceTheNextOne) {
  v1::RegisterRequest late = JoinRequest({.service = "s", .id = "m", .instance = 7});
  late.set_id(NextRequestId());
  Member member(gateway(), {.service = "s", .id = "m", .instance = 7});
  RegisterStream abandoned(NewGateway());
  abandoned.SendUnnumbered(late);
  EXPECT_THAT(abandoned.AwaitEnd(), FailsWith(kAborted, ERROR_REASON_SUPERSEDED));
  EXPECT_EQ(member.State(), REGISTRATION_STATE_REGISTERED);
  EXPECT_TRUE(ComesToHave("/services/s", 1));

  const Member successor(gateway(), {.service = "s", .id = "m", .instance = 8});
  member.Await(REGISTRATION_STATE_REPLACED);
}

}  // namespace
}  // namespace zkgate::test
