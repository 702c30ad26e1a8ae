// zkgatectl beside ZooKeeper's own command line.

#include "tests/nodes/zkcli.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "tests/ctl/fixture.h"

namespace zkgate::test {
namespace {

class ZkCliTest : public CtlTest {
 protected:
  // What each line prints on stdout when `argv` reads them all from stdin.
  Words Answers(const Words& argv, const Words& lines) {
    if (!native_.Exists("/mark")) native_.Create("/mark", "=mark=");
    std::string script = "get /mark\n";
    for (const std::string& line : lines) absl::StrAppend(&script, line, "\nget /mark\n");
    Environment settings = environment();
    settings["TZ"] = "UTC";
    last_ = RunCommand(argv, settings, script + "quit\n");
    const Words parts = absl::StrSplit(last_.out, "=mark=\n");
    if (parts.size() != lines.size() + 2) Fail(last_.out + last_.err);
    return {parts.begin() + 1, parts.end() - 1};
  }

  Words Ours(const Words& lines) { return Answers({ProgramPath("zkgatectl")}, lines); }
  Words Theirs(const Words& lines) { return Answers(ZkCli(zookeeper_), lines); }

  Finished last_;
};

TEST_F(ZkCliTest, ReadsPrintTheSame) {
  native_.Create("/t/配置/数据库", "主机=北京\n\t端口=3306");
  native_.Create("/t/配置/a b", "");
  native_.Create("/t/Z/deep/er", "x", NativeClient::Kind::kEphemeral);
  native_.Create("/t/é", std::string("\0\x01\x1b[2J\x7f", 7));
  native_.Set(native_.Create("/t/binary"), std::string("a\xff\0b", 4));
  const Words lines = {"ls /t",          "ls -s /t/配置",      "ls /t/binary",
                       "ls -R /t",       "ls -R -s /t/binary", "ls -R /",
                       "get /t/é",       "get '/t/配置/a b'",  "get -s /t/配置/数据库",
                       "stat /t/binary", "stat /t/Z/deep/er",  "get /t/none",
                       "ls /t/none",     "ls -R /t/none",      "stat /t/none",
                       "get /t/binary"};
  Words ours = Ours(lines);
  const Words theirs = Theirs(lines);
  EXPECT_EQ(ours[0], "[Z, binary, é, 配置]\n");
  // zkCli cannot print the byte.
  EXPECT_EQ(ours.back(), std::string("a\xff\0b\n", 5));
  ours.back() = absl::StrReplaceAll(ours.back(), {{"\xff", "\uFFFD"}});
  for (size_t i = 0; i < lines.size(); ++i) EXPECT_EQ(ours[i], theirs[i]) << lines[i];
}

TEST_F(ZkCliTest, WritesLeaveTheSameTree) {
  const Words lines = {"create /r",
                       "create /r/名 '你好 世界'",
                       "create /r/名 again",
                       "create -s /r/s- one",
                       "create -s /r/ two",
                       "create -e /r/e here",
                       "create -s -e /r/e-",
                       "create /r/e/child",
                       "create /r/no/parent",
                       "set /r/名 再见",
                       "set -v 0 /r/名 stale",
                       "set -v 1 /r/名 \"it's\"",
                       "create /r/t",
                       "create /r/t/u",
                       "create /r/t/u/v",
                       "delete /r/t",
                       "delete -v 5 /r/t/u/v",
                       "ls -R /r",
                       "delete -v 0 /r/t/u/v",
                       "ls /r/t/u",
                       "deleteall /r/t",
                       "ls -R /r",
                       "get /r/名",
                       "get /r/e"};
  const Words theirs = Theirs(lines);
  const std::string their_remarks = last_.err;
  ASSERT_TRUE(Eventually([&] { return !native_.Exists("/r/e"); }));
  const Words left = native_.Children("/r");
  ASSERT_EQ(Ctl({"deleteall", "/r"}).exit_code, 0);

  const Words ours = Ours(lines);
  for (size_t i = 0; i < lines.size(); ++i) {
    if (ours[i].starts_with("Created ")) {
      EXPECT_THAT(their_remarks, testing::HasSubstr(ours[i]));
    } else {
      EXPECT_EQ(ours[i], theirs[i]) << lines[i];
    }
  }
  EXPECT_THAT(left, testing::SizeIs(3));
  EXPECT_EQ(native_.Children("/r"), left);
}

}  // namespace
}  // namespace zkgate::test
