// `lock` while nothing goes wrong.

#include <csignal>

#include "tests/ctl/fixture.h"

namespace zkgate::test {
namespace {

using testing::HasSubstr;

TEST_F(CtlTest, LockPassesOnArgumentsStreamsAndTheExitCode) {
  const Finished finished =
      Ctl({"lock", "a", "--", "sh", "-c", "cat; printf '%s|' \"$@\" >&2; exit 7", "sh", "--json",
           "--", "", "[a,b]"},
          "input");
  EXPECT_EQ(finished.exit_code, 7);
  EXPECT_EQ(finished.out, "input");
  EXPECT_EQ(finished.err, "--json|--||[a,b]|");
  EXPECT_THAT(native_.Children("/locks/a"), testing::IsEmpty());
  EXPECT_EQ(Ctl({"lock", "a", "--", "sh", "-c", "kill -KILL $$"}).exit_code, 128 + SIGKILL);
}

TEST_F(CtlTest, TheCommandInheritsWhatItWouldWithoutALock) {
  const std::string state = "grep -E '^Sig(Blk|Ign)' /proc/self/status; ls /proc/self/fd";
  const auto run = [&](const std::string& prefix) {
    return RunCommand({"bash", "-c", "trap '' HUP; " + prefix + "sh -c \"$0\" 7</dev/null", state},
                      environment())
        .out;
  };
  EXPECT_THAT(run(""), HasSubstr("\n7\n"));
  EXPECT_EQ(run("zkgatectl lock a -- "), run(""));
}

TEST_F(CtlTest, TheCommandGetsTheHoldersFencingToken) {
  const auto lines = JsonLines(
      Ctl({"lock", "a", "--", "sh", "-c", "echo $ZKGATE_FENCING_TOKEN; zkgatectl locks a --json"})
          .out);
  ASSERT_EQ(lines.size(), 2);
  EXPECT_EQ(lines[0], lines[1]["holders"][0]["fencing_token"]);
}

TEST_F(CtlTest, ContendersRunOneAtATimeWithRisingTokens) {
  Gateway other = NewGateway(zookeeper_);
  std::vector<std::unique_ptr<Process>> contenders(6);
  for (size_t i = 0; i < contenders.size(); ++i) {
    contenders[i] = StartCtl(
        {"--gateway", (i % 2 == 0 ? gateway_ : other).address(), "lock", "a", "--", "sh", "-ec",
         "cd $DIR; mkdir in; echo $ZKGATE_FENCING_TOKEN >>tokens; sleep 0.05; rmdir in"});
  }
  for (const auto& contender : contenders) EXPECT_EQ(contender->Wait(), 0) << contender->err();
  const auto tokens = JsonLines(ReadFile(folder_.path() / "tokens"));
  ASSERT_EQ(tokens.size(), contenders.size());
  for (size_t i = 1; i < tokens.size(); ++i) EXPECT_LT(tokens[i - 1], tokens[i]);
}

TEST_F(CtlTest, ACommandThatCannotRunHasTheShellsExitCode) {
  const Finished missing = Ctl({"lock", "a", "--", "no-such-program"});
  EXPECT_EQ(missing.exit_code, 127);
  EXPECT_THAT(missing.err, HasSubstr("cannot run \"no-such-program\""));
  EXPECT_EQ(Ctl({"lock", "a", "--", folder_.Write("plain", "")}).exit_code, 126);
  EXPECT_THAT(native_.Children("/locks/a"), testing::IsEmpty());
}

TEST_F(CtlTest, ATakenLockIsBusyAndTheCommandDoesNotRun) {
  const auto holder = StartHolder({"lock", "a b"});
  for (const char* flag : {"--try", "--timeout=200ms"}) {
    const Finished busy = Ctl({"lock", "a b", flag, "--", "echo", "ran"});
    EXPECT_EQ(busy.exit_code, 75);
    EXPECT_EQ(busy.out, "");
    EXPECT_THAT(busy.err, testing::AllOf(HasSubstr("busy"), HasSubstr("zkgatectl locks 'a b'")));
  }
}

TEST_F(CtlTest, WithNoCommandItHoldsUntilInterrupted) {
  const auto holder = StartHolder({"lock", "a", "--json"});
  EXPECT_EQ(JsonLines(holder->out()).at(0)["state"], "held");
  const auto waiter = StartWaiter({"lock", "a", "--", "echo", "ran"});
  waiter->AwaitErr("waiting for a (1 ahead)");
  EXPECT_EQ(waiter->out(), "");
  holder->Signal(SIGINT);
  EXPECT_EQ(holder->Wait(), 0);
  EXPECT_EQ(waiter->Wait(), 0);
  EXPECT_EQ(waiter->out(), "ran\n");
}

TEST_F(CtlTest, AnInterruptedWaiterLeavesTheQueue) {
  const auto holder = StartHolder({"lock", "a"});
  const auto waiter = StartWaiter({"lock", "a", "--", "echo", "ran"});
  waiter->Signal(SIGTERM);
  EXPECT_EQ(waiter->Wait(), 128 + SIGTERM);
  EXPECT_EQ(waiter->out(), "");
  EXPECT_THAT(native_.Children("/locks/a"), testing::SizeIs(1));
}

TEST_F(CtlTest, ReadersShareAndAWriterExcludes) {
  const auto reader = StartHolder({"lock", "a", "--read"});
  const auto writer = StartHolder({"lock", "b", "--write"});
  EXPECT_EQ(Ctl({"lock", "a", "--read", "--try", "--", "true"}).exit_code, 0);
  EXPECT_EQ(Ctl({"lock", "a", "--write", "--try", "--", "true"}).exit_code, 75);
  EXPECT_EQ(Ctl({"lock", "b", "--read", "--try", "--", "true"}).exit_code, 75);
}

TEST_F(CtlTest, ASemaphoreAdmitsItsPermitsAndNoMore) {
  const auto first = StartHolder({"lock", "a", "--permits", "2"});
  const auto second = StartHolder({"lock", "a", "--permits", "2"});
  EXPECT_EQ(Ctl({"lock", "a", "--permits", "2", "--try", "--", "true"}).exit_code, 75);
}

TEST_F(CtlTest, SignalsReachTheCommandWhileTheLockIsKept) {
  const auto run = StartCtl({"lock", "a", "--", "bash", "-c", R"(
      for s in HUP INT QUIT TERM USR1 USR2; do trap "echo got $s" $s; done
      echo ready; until [ -e $DIR/done ]; do sleep 0.02; done; exit 3)"});
  run->AwaitOut("ready");
  for (const auto& [number, name] : std::map<int, std::string>{{SIGHUP, "HUP"},
                                                               {SIGINT, "INT"},
                                                               {SIGQUIT, "QUIT"},
                                                               {SIGTERM, "TERM"},
                                                               {SIGUSR1, "USR1"},
                                                               {SIGUSR2, "USR2"}}) {
    run->Signal(number);
    run->AwaitOut(name);
  }
  EXPECT_EQ(Ctl({"lock", "a", "--try", "--", "true"}).exit_code, 75);
  folder_.Write("done", "");
  EXPECT_EQ(run->Wait(), 3);
}

TEST_F(CtlTest, WithoutALeaseTheLockGoesWithTheProcess) {
  const auto holder = StartHolder({"lock", "a", "--lease", "0", "--", "sh", "-c", "echo; cat"});
  const auto waiter = StartWaiter({"lock", "a", "--lease", "0", "--", "true"});
  holder->Kill();
  EXPECT_EQ(waiter->Wait(), 0);
}

}  // namespace
}  // namespace zkgate::test
