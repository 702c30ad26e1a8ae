// `locks`, `revoke`, `elect` and `leader`.

#include <csignal>

#include "tests/ctl/fixture.h"

namespace zkgate::test {
namespace {

using testing::HasSubstr;

TEST_F(CtlTest, LocksShowsHoldersAndWaiters) {
  EXPECT_EQ(CtlJson({"locks"}).dump(), R"({"locks":[]})");
  const auto holder = StartHolder({"lock", "数据/a", "--owner", "one\x1b[2J"});
  const auto waiter = StartWaiter({"lock", "数据/a", "--owner", "two", "--permits", "3"});
  const auto reader = StartHolder({"lock", "b", "--read", "--owner", "three"});
  EXPECT_EQ(Ctl({"locks"}).out,
            "LOCK    HOLDERS  WAITERS  OWNER\n"
            "b       1        0        three\n"
            "数据/a  1        1        one\\x1b[2J\n");
  EXPECT_THAT(Ctl({"locks", "数据/a"}).out,
              testing::MatchesRegex("STATE +MODE +TOKEN +CREATED +OWNER\n"
                                    "held +exclusive +[0-9]+ +20[-0-9T:]+Z  one.*\n"
                                    "waiting +semaphore/3 +- +20[-0-9T:]+Z  two\n"));
  const nlohmann::json lock = CtlJson({"locks", "数据/a"});
  EXPECT_EQ(lock["holders"][0]["owner"], "one\x1b[2J");
  EXPECT_EQ(CtlJson({"locks"})["locks"][1], lock);
}

TEST_F(CtlTest, LocksListsMoreLocksThanItDescribesAtOnce) {
  for (int i = 100; i < 140; ++i) {
    native_.Create("/locks/" + std::to_string(i) + "/x-lock-", std::to_string(i),
                   NativeClient::Kind::kEphemeralSequential);
  }
  const nlohmann::json locks = CtlJson({"locks"})["locks"];
  ASSERT_EQ(locks.size(), 40);
  for (const auto& lock : locks) EXPECT_EQ(lock["name"], lock["holders"][0]["owner"]);
}

TEST_F(CtlTest, RevokeTakesOneHolderOrAll) {
  const auto first = StartHolder({"lock", "a", "--read", "--json"});
  const auto second = StartHolder({"lock", "a", "--read", "--owner", "second"});
  const std::string token = JsonLines(first->out()).at(0)["fencing_token"].dump();
  EXPECT_EQ(CtlJson({"revoke", "a", "--token", token})["revoked"].size(), 1);
  EXPECT_EQ(first->Wait(), 76);
  EXPECT_THAT(Ctl({"revoke", "a"}).out, HasSubstr(" of second\n"));
  EXPECT_EQ(second->Wait(), 76);
  EXPECT_THAT(Ctl({"revoke", "a"}).err, HasSubstr("a has no holder"));
}

TEST_F(CtlTest, RevokeWaitsForAFrozenHolderUnlessForced) {
  const auto holder = StartHolder({"lock", "a", "--lease", "15s"});
  holder->Freeze();
  const auto patient = StartWaiter({"revoke", "a"});
  patient->Signal(SIGINT);
  EXPECT_EQ(patient->Wait(), 130);
  EXPECT_THAT(native_.Children("/locks/a"), testing::SizeIs(1));
  EXPECT_EQ(CtlJson({"revoke", "a", "--force"})["revoked"].size(), 1);
  EXPECT_THAT(native_.Children("/locks/a"), testing::IsEmpty());
  holder->Thaw();
  EXPECT_EQ(holder->Wait(), 76);
}

TEST_F(CtlTest, RevokingANativeHolderNeedsForce) {
  const std::string node =
      native_.Create("/locks/a/x-lock-", "", NativeClient::Kind::kEphemeralSequential);
  const Finished refused = Ctl({"revoke", "a"});
  EXPECT_EQ(refused.exit_code, 1);
  EXPECT_THAT(refused.err, HasSubstr("--force"));
  EXPECT_EQ(Ctl({"revoke", "a", "--force"}).exit_code, 0);
  EXPECT_FALSE(native_.Exists(node));
}

TEST_F(CtlTest, LeadershipPassesToTheNextCandidate) {
  EXPECT_EQ(Ctl({"leader", "e"}).exit_code, 1);
  const auto watch = StartCtl({"leader", "e", "--watch"});
  watch->AwaitOut("(no leader)\n");
  const auto first = StartHolder({"elect", "e", "first"});
  const auto second = StartWaiter({"elect", "e", "second", "--", "sh", "-c", "echo leading; cat"});
  watch->AwaitOut("first\n");
  EXPECT_EQ(Ctl({"leader", "e"}).out, "first\n");
  first->Signal(SIGTERM);
  second->AwaitOut("leading");
  watch->AwaitOut("second\n");
  EXPECT_EQ(CtlJson({"leader", "e"})["leader"], "second");
  second->CloseInput();
  watch->AwaitOut("second\n(no leader)\n");
  watch->Signal(SIGINT);
  EXPECT_EQ(watch->Wait(), 0);
  EXPECT_EQ(watch->out(), "(no leader)\nfirst\nsecond\n(no leader)\n");
}

}  // namespace
}  // namespace zkgate::test
