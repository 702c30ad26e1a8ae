// `lock` as a job of an interactive shell.

#include "tests/ctl/terminal.h"

#include "tests/ctl/fixture.h"

namespace zkgate::test {
namespace {

class TerminalTest : public CtlTest {
 protected:
  // Runs a script under the lock, and returns the pid that it prints first.
  pid_t TypeLock(const std::string& flags, const std::string& script) {
    folder_.Write("script", script);
    terminal_.Type("zkgatectl lock a " + flags + " -- bash $DIR/script\n");
    terminal_.Await("pid ");
    return std::stoi(terminal_.Await("\n"));
  }

  int ExitCode() {
    terminal_.Await(Terminal::kPrompt);
    terminal_.Type("echo code$((0))$?\n");
    terminal_.Await("code0");
    return std::stoi(terminal_.Await("\n"));
  }

  Terminal terminal_{environment()};
};

TEST_F(TerminalTest, TheCommandReadsTheTerminalAlsoAfterCtrlZAndFg) {
  const pid_t command = TypeLock("", "echo pid $$; read a; echo 1=$a; read b </dev/tty; echo 2=$b");
  terminal_.Type("one\n");
  terminal_.Await("1=one");
  terminal_.Type("\x1a");
  terminal_.Await("Stopped");
  EXPECT_TRUE(Eventually([&] { return ProcessState(command) == 'T'; }));
  terminal_.Type("fg\ntwo\n");
  terminal_.Await("2=two");
  EXPECT_EQ(ExitCode(), 0);
}

TEST_F(TerminalTest, AJobStoppedPastItsLeaseIsDeadBeforeARivalIsGranted) {
  const pid_t command = TypeLock("--lease 3s", "trap '' TERM; echo pid $$; exec sleep 60");
  const auto rival =
      StartWaiter({"lock", "a", "--", "test", "!", "-e", "/proc/" + std::to_string(command)});
  terminal_.Type("\x1a");
  EXPECT_EQ(rival->Wait(), 0);
  terminal_.Type("fg\n");
  terminal_.Await("lost a: ");
  EXPECT_EQ(ExitCode(), 76);
}

TEST_F(TerminalTest, CtrlCReachesTheCommandOnce) {
  // USR1 takes the way that a second INT would, and comes after it.
  TypeLock("", R"sh(
      read _ _ _ _ job _ </proc/$$/stat
      n=0; trap 'n=$((n + 1)); echo interrupted' INT; trap 'exit $n' USR1
      echo pid $$
      until [ -e $DIR/done ]; do sleep 0.02; done
      kill -USR1 $job; while :; do sleep 0.02; done)sh");
  terminal_.Type("\x03");
  terminal_.Await("interrupted");
  folder_.Write("done", "");
  EXPECT_EQ(ExitCode(), 1);
}

TEST_F(TerminalTest, CtrlCReachesACommandThatHasLeftTheJob) {
  TypeLock("", "exec setsid sh -c 'echo pid $$; exec sleep 60'");
  terminal_.Type("\x03");
  EXPECT_EQ(ExitCode(), 130);
}

TEST_F(TerminalTest, TheTerminalIsRepairedAfterAKilledCommandThatHadTakenItOver) {
  folder_.Write("outer", R"sh(
      before=$(stty -g)
      zkgatectl lock a -- bash --norc -ic 'stty raw -echo; kill -KILL $$'
      echo killed; read answer; test "$answer $(stty -g)" = "yes $before")sh");
  terminal_.Type("bash $DIR/outer\n");
  terminal_.Await("killed");
  terminal_.Type("yes\n");
  EXPECT_EQ(ExitCode(), 0);
}

TEST_F(TerminalTest, CtrlCReleasesTheLockAndEndsTheCallingScript) {
  folder_.Write("outer", "zkgatectl lock a -- sh -c 'echo started; exec cat'; exit 0");
  terminal_.Type("bash $DIR/outer\n");
  terminal_.Await("started");
  terminal_.Type("\x03");
  EXPECT_EQ(ExitCode(), 130);
  EXPECT_THAT(native_.Children("/locks/a"), testing::IsEmpty());
}

}  // namespace
}  // namespace zkgate::test
