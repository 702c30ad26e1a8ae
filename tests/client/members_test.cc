#include "zkgate/client/members.h"

#include "tests/client/fixture.h"
#include "tests/support/native_client.h"

namespace zkgate::client {
namespace {

TEST_F(ClientTest, AWatchFollowsMembersAsTheyComeAndGo) {
  Seen<MemberList> seen;
  const auto lists = [&](const std::string& wanted) {
    return seen.Becomes([&](const MemberList& list) {
      std::string ids;
      for (const v1::Member& member : list.members) ids += member.id();
      return ids == wanted;
    });
  };
  const MemberWatch watch = Must(MemberWatch::Start(client_, name_, seen.Callback()));
  ASSERT_TRUE(lists(""));
  Registration first = Must(Registration::Join(client_, name_, MemberAt("1")));
  ASSERT_TRUE(lists("1"));
  {
    const Registration second = Must(Registration::Join(client_, name_, MemberAt("2")));
    ASSERT_TRUE(lists("12"));
    EXPECT_THAT(Must(client_.ListServices()), testing::Contains(name_));
    EXPECT_EQ(first.Leave(), absl::OkStatus());
    ASSERT_TRUE(lists("2"));
  }
  ASSERT_TRUE(lists(""));
  EXPECT_EQ(seen.all().size(), 5U);
  EXPECT_EQ(watch.current(), watch.current());
  EXPECT_TRUE(absl::IsFailedPrecondition(first.SetDraining(true)));
}

TEST_F(ClientTest, UpdatesApplyAndARefusedOneLosesNothing) {
  Registration registration = Must(Registration::Join(client_, name_, MemberAt("")));
  EXPECT_EQ(registration.Update(MemberAt("", 81)), absl::OkStatus());
  EXPECT_TRUE(absl::IsInvalidArgument(registration.Update(v1::Member())));
  EXPECT_EQ(registration.SetDraining(true), absl::OkStatus());

  const v1::ListMembersResponse list = Must(client_.ListMembers(name_));
  ASSERT_EQ(list.members_size(), 1);
  EXPECT_EQ(list.members(0).id(), registration.info().member_id);
  EXPECT_EQ(list.members(0).port(), 81U);
  EXPECT_EQ(list.members(0).status(), v1::MEMBER_STATUS_DRAINING);
}

TEST_F(ClientTest, AReplacedMemberIsToldAndStaysAway) {
  Seen<RegistrationInfo> seen;
  Registration older =
      Must(Registration::Join(client_, name_, MemberAt("m"), {.on_change = seen.Callback()}));
  const Registration newer = Must(Registration::Join(client_, name_, MemberAt("m", 81)));
  ASSERT_TRUE(
      seen.Becomes([](auto& info) { return info.state == v1::REGISTRATION_STATE_REPLACED; }));
  EXPECT_EQ(ReasonOf(older.Update(MemberAt("m"))), v1::ERROR_REASON_REPLACED);
  EXPECT_EQ(ReasonOf(older.Leave()), v1::ERROR_REASON_REPLACED);
  EXPECT_EQ(Must(client_.ListMembers(name_)).members().at(0).port(), 81U);
}

TEST_F(ClientTest, AMemberWhoseNodeWasDeletedComesBack) {
  for (const absl::Duration lease : {absl::Seconds(10), absl::ZeroDuration()}) {
    Registration registration =
        Must(Registration::Join(client_, name_, MemberAt("m"), {.lease = lease}));
    ASSERT_TRUE(test::NativeClient(ZooKeeperAddress()).Delete(registration.info().path));
    EXPECT_TRUE(Eventually([&] { return Must(client_.ListMembers(name_)).members_size() == 1; }));
    EXPECT_EQ(registration.Leave(), absl::OkStatus());
  }
}

}  // namespace
}  // namespace zkgate::client
