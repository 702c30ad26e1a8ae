#include <atomic>
#include <map>

#include "tests/e2e/fixture.h"

namespace zkgate::test {
namespace {

using Limits = EndToEnd;

auto Exceeds(const std::string& flag) {
  return FailsWith(kResourceExhausted, ERROR_REASON_LIMIT, flag);
}

// Whether a new stream gets the lock, as opposed to being refused.
bool IsGranted(LockStream& lock, const std::string& name) {
  lock.Acquire({.name = name});
  if (!Eventually([&] { return lock.ended() || !lock.responses().empty(); })) Fail("no answer");
  return !lock.responses().empty() && lock.responses().front().state() == LOCK_STATE_HELD;
}

TEST_F(Limits, StreamsBeyondTheLimitAreRefusedUntilOneEnds) {
  const Gateway& server = StartGateway({"--max_streams=2"});
  const Channel channel = Connect(server.address());
  Holder first(channel, {.name = "a"});
  Holder second(Connect(server.address()), {.name = "b"});
  EXPECT_THAT(RefusalOf(channel, AcquireRequest({.name = "c"})), Exceeds("--max_streams"));
  EXPECT_TRUE(server.Ready());
  first.Cancel();
  EXPECT_TRUE(Eventually([&] {
    LockStream lock(channel);
    return IsGranted(lock, "c");
  }));
  EXPECT_EQ(second.State(), LOCK_STATE_HELD);
}

TEST_F(Limits, OneConnectionCannotTakeEveryStream) {
  const Gateway& server = StartGateway({"--max_streams_per_connection=2"});
  const Channel greedy = Connect(server.address());
  const Holder first(greedy, {.name = "a"});
  const Holder second(greedy, {.name = "b"});
  EXPECT_THAT(MembersStream(greedy, "s").AwaitEnd(), Exceeds("--max_streams_per_connection"));
  const Holder other(Connect(server.address()), {.name = "c"});
}

TEST_F(Limits, ANameMayBeAsLongAsTheLimitAndNoLonger) {
  const Channel channel = NewGateway({"--max_name_bytes=100"});
  const Holder longest(channel, {.name = "/" + std::string(99, 'n')});
  const std::string too_long(101, 'n');
  EXPECT_THAT(RefusalOf(channel, AcquireRequest({.name = too_long})), Exceeds("--max_name_bytes"));
  EXPECT_THAT(RefusalOf(channel, JoinRequest({.service = too_long})), Exceeds("--max_name_bytes"));
  EXPECT_THAT(RefusalOf(channel, JoinRequest({.service = "s", .id = too_long})),
              Exceeds("--max_name_bytes"));
}

TEST_F(Limits, APayloadMayBeAsLargeAsTheLimitAndNoLarger) {
  const Channel channel = NewGateway({"--max_payload_bytes=1000"});
  const Holder largest(channel, {.name = "a", .owner = std::string(1000, 'x')});
  EXPECT_THAT(RefusalOf(channel, AcquireRequest({.name = "b", .owner = std::string(1001, 'x')})),
              Exceeds("--max_payload_bytes"));
  Member member(channel, {.service = "s"});
  v1::Member bloated = MemberAt("host", 1);
  (*bloated.mutable_metadata())["key"] = std::string(1001, 'x');
  member.Update(bloated);
  EXPECT_THAT(member.AwaitEnd(), Exceeds("--max_payload_bytes"));
}

TEST_F(Limits, AFullDirectoryRefusesNewcomersAndKeepsThoseInIt) {
  const Channel channel = NewGateway({"--max_children=2"});
  Holder holder(channel, {.name = "a"});
  Waiter waiter(channel, {.name = "a"});
  EXPECT_THAT(RefusalOf(channel, AcquireRequest({.name = "a"})), Exceeds("--max_children"));
  const Member first(channel, {.service = "s"});
  const Member second(channel, {.service = "s"});
  EXPECT_THAT(RefusalOf(channel, JoinRequest({.service = "s"})), Exceeds("--max_children"));
  EXPECT_TRUE(ComesToHave("/locks/a", 2));
  EXPECT_TRUE(ComesToHave("/services/s", 2));
  holder.Release();
  waiter.Await(LOCK_STATE_HELD);
}

TEST_F(Limits, ClaimsSpreadOverSessionsWithinTheirBudgetsAndThenAreRefused) {
  constexpr size_t kBudget = 16384;
  const Channel channel = NewGateway({"--max_session_bytes=16384", "--max_sessions=3"});
  std::list<LockStream> locks;
  std::map<int64_t, size_t> session_bytes;
  const auto next_name = [&] { return std::string(900, 'n') + std::to_string(locks.size()); };
  for (std::string name = next_name(); IsGranted(locks.emplace_back(channel), name);
       name = next_name()) {
    const std::string path = OnlyChild("/locks/" + name);
    size_t& bytes = session_bytes[zookeeper().Get(path).value().ephemeral_owner];
    ASSERT_LE(bytes += chroot().size() + path.size(), kBudget);
    ASSERT_LE(session_bytes.size(), 3);
  }
  EXPECT_THAT(locks.back().AwaitEnd(), Exceeds("--max_sessions"));
  EXPECT_GT(session_bytes.size(), 1);

  locks.front().Release();
  locks.front().Await(LOCK_STATE_RELEASED);
  EXPECT_TRUE(Eventually([&] {
    LockStream lock(channel);
    return IsGranted(lock, std::string(900, 'm'));
  }));
}

TEST_F(Limits, MoreWatchesThanOnePacketHoldsSurviveALostConnection) {
  // ZooKeeper's client sets all its watches again in one packet, which may not pass 1 MiB.
  constexpr int kMembers = 1200;
  const std::string service = "/" + std::string(950, 's');
  for (int i = 0; i < kMembers; ++i) zookeeper().Create(service + "/m", "host", kSequential);
  MembersStream watcher(NewGatewayBehindLink(), service);
  EXPECT_EQ(watcher.Next().members_size(), kMembers);
  link().Reset();
  zookeeper().Set(service + "/m0000000000", "moved");
  watcher.AwaitThat([](const auto& r) {
    return !r.stale() && r.members_size() == kMembers && r.members(0).address() == "moved";
  });
}

TEST_F(Limits, RequestsBeyondThoseInFlightWaitTheirTurn) {
  const Channel channel = NewGateway({"--max_in_flight=1"});
  std::list<LockStream> locks;
  for (int i = 0; i < 50; ++i) locks.emplace_back(channel).Acquire({.name = std::to_string(i)});
  for (LockStream& lock : locks) EXPECT_EQ(lock.Next().state(), LOCK_STATE_HELD);
}

TEST_F(Limits, ABurstOfLargeMembersIsSplitIntoRequestsThatZooKeeperTakes) {
  const Channel channel = NewGatewayBehindLink();
  Holder bystander(channel, {.name = "a"});
  zookeeper().Create("/services/s");
  v1::RegisterRequest join = JoinRequest({.service = "s"});
  (*join.mutable_join()->mutable_member()->mutable_metadata())["key"] = std::string(15'000, 'x');
  std::list<RegisterStream> members;
  for (int i = 0; i < 150; ++i) members.emplace_back(channel);
  link().BlackHole();
  for (RegisterStream& member : members) member.Send(join);
  link().Heal();
  for (RegisterStream& member : members) member.Await(REGISTRATION_STATE_REGISTERED);
  // An oversized request would have cost the connection.
  for (const auto& response : bystander.responses()) EXPECT_EQ(response.state(), LOCK_STATE_HELD);
}

TEST_F(Limits, AWatcherThatDoesNotReadDelaysNobodyAndThenSkipsToTheNewest) {
  constexpr uint32_t kUpdates = 300;
  v1::Member large = MemberAt("host", 0);
  (*large.mutable_metadata())["key"] = std::string(15'000, 'x');
  std::list<Member> members;
  for (char id = 'a'; id < 'k'; ++id) {
    members.emplace_back(gateway(), JoinFields{.service = "s", .id = {id}}).Update(large);
  }
  grpc::ClientContext context;
  context.set_deadline(std::chrono::system_clock::now() + absl::ToChronoSeconds(4 * kPatience));
  v1::WatchMembersRequest request;
  request.set_service("s");
  const auto stalled = Stub(gateway()).WatchMembers(&context, request);

  MembersStream attentive(gateway(), "s", /*deltas=*/true);
  attentive.Next();
  for (uint32_t port = 1; port <= kUpdates; ++port) {
    large.set_port(port + 1000);
    members.front().Update(large);
    attentive.AwaitThat([&](const auto& r) {
      const auto& changed = r.snapshot() ? r.members() : r.upserted();
      return std::ranges::count(changed, large.port(), &v1::Member::port) > 0;
    });
  }

  uint32_t lists = 0;
  for (v1::WatchMembersResponse list;
       list.members().empty() || list.members(0).port() != large.port(); ++lists) {
    ASSERT_TRUE(stalled->Read(&list));
  }
  EXPECT_LT(lists, kUpdates / 2);
  context.TryCancel();
}

TEST_F(Limits, AClientThatFloodsAndNeverReadsStarvesNobody) {
  grpc::ClientContext context;
  const auto flood = Stub(gateway()).Lock(&context);
  ASSERT_TRUE(flood->Write(AcquireRequest({.name = "flooded"})));
  std::atomic<int> sent = 0;
  const std::jthread flooder([&](const std::stop_token& stop) {
    const std::stop_callback cancel(stop, [&] { context.TryCancel(); });
    v1::LockRequest renew;
    renew.mutable_renew();
    while (sent < 1'000'000 && flood->Write(renew)) ++sent;
  });
  ASSERT_TRUE(Eventually([&] { return sent > 1000; }));
  for (int i = 0; i < 20; ++i) EXPECT_EQ(Holder(gateway(), {.name = "a"}).State(), LOCK_STATE_HELD);
  EXPECT_THAT(zookeeper().Children("/locks/flooded"), SizeIs(1));
}

TEST_F(Limits, OneConnectionCannotTakeEverySessionsBudget) {
  const Gateway& server = StartGateway({"--max_path_bytes_per_connection=1000"});
  const Channel greedy = Connect(server.address());
  const std::string name(200, 'n');
  Holder first(greedy, {.name = name + "1"});
  const auto exceeds = Exceeds("--max_path_bytes_per_connection");
  EXPECT_THAT(RefusalOf(greedy, AcquireRequest({.name = name + "2"})), exceeds);
  EXPECT_THAT(RefusalOf(greedy, JoinRequest({.service = name, .id = name})), exceeds);
  const Holder other(Connect(server.address()), {.name = name + "3"});
  first.AwaitReply(first.Release());
  const Holder again(greedy, {.name = name + "2"});
}

TEST_F(Limits, LargeMessagesAreHeldForAConnectionOnlyUpToItsShare) {
  const Channel channel = NewGateway({"--max_buffered_bytes_per_connection=20000"});
  zookeeper().Create("/small", "", kPersistent);
  zookeeper().Create("/large", "", kPersistent);
  std::list<MembersStream> watchers;
  for (int i = 0; i < 10; ++i) watchers.emplace_back(channel, "/small").AwaitIds({});
  // Watchers share one copy of a list.
  zookeeper().Create("/small/m", std::string(15'000, ' '), kPersistent);
  for (MembersStream& watcher : watchers) watcher.AwaitIds({"m"});
  zookeeper().Create("/large/m", std::string(25'000, ' '), kPersistent);
  EXPECT_THAT(MembersStream(channel, "/large").AwaitEnd(),
              Exceeds("--max_buffered_bytes_per_connection"));
}

}  // namespace
}  // namespace zkgate::test
