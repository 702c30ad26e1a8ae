// zkgatectl with no command.

#include <csignal>

#include "tests/ctl/fixture.h"
#include "tests/ctl/terminal.h"

namespace zkgate::test {
namespace {

TEST_F(CtlTest, TheShellQuotesAsShDoes) {
  const Finished result = Ctl({},
                              "# it's a comment\n"
                              "\n"
                              "  create /a   'x  \"y\" \\z $HOME'\r\n"
                              "create /b \"it's \\\"so\\\"\"\n"
                              "create /c\\ d 'two\n"
                              "lines'\n"
                              "create /e \\\n"
                              "  on\n"
                              "create /f \"a\\n\\\\b\\\n"
                              "c\"\n"
                              "set /e ''");
  EXPECT_EQ(result.exit_code, 0) << result.err;
  EXPECT_EQ(native_.Get("/a").value().data, "x  \"y\" \\z $HOME");
  EXPECT_EQ(native_.Get("/b").value().data, "it's \"so\"");
  EXPECT_EQ(native_.Get("/c d").value().data, "two\nlines");
  EXPECT_EQ(native_.Get("/e").value().data, "");
  EXPECT_EQ(native_.Get("/f").value().data, "a\\n\\bc");
}

TEST_F(CtlTest, AScriptGoesOnAfterAnErrorAndExitsAsItsLastCommandDid) {
  EXPECT_EQ(Ctl({}, "nonsense\nget /x\ncreate /a\nquit\ncreate /never\n").exit_code, 0);
  EXPECT_EQ(Ctl({}, "get /x\nquit\n").exit_code, 1);
  EXPECT_EQ(Ctl({}, "create /never 'open\n").exit_code, 64);
  EXPECT_EQ(Ctl({}, std::string("create /never a\0b\n", 18)).exit_code, 64);
  EXPECT_THAT(native_.Children("/"), testing::ElementsAre("a", "zkgate"));
}

TEST_F(CtlTest, TheShellKeepsEphemeralNodesAndWatchesUntilItExits) {
  const auto shell = StartCtl({});
  shell->Write("create -e /e one\nget -w /e\n");
  shell->AwaitOut("Created /e\none\n");
  native_.Set("/e", "two");
  shell->AwaitOut("one\ntwo\n");
  shell->Write("unwatch /e\nset /e three\nls /e\nunwatch /e\n");
  shell->AwaitErr("/e is not watched");
  EXPECT_TRUE(native_.Exists("/e"));
  shell->Signal(SIGTERM);
  EXPECT_EQ(shell->Wait(), 128 + SIGTERM);
  EXPECT_EQ(shell->out(), "Created /e\none\ntwo\n[]\n");
  EXPECT_FALSE(native_.Exists("/e"));
}

TEST_F(CtlTest, OnATerminalTheShellCompletesRemembersAndEscapes) {
  native_.Create("/配置/my db", "red\x1b[31m\nnext");
  native_.Create("/配置/other", "plain");
  Environment settings = environment();
  settings["ZKGATE_HISTORY"] = folder_.path() / "history";
  Terminal terminal(settings);
  const auto enter = [&](const std::string& keys, const std::string& answer) {
    terminal.Await("zkgate> ");
    terminal.Type(keys);
    terminal.Await(answer);
  };
  terminal.Type("zkgatectl\n");
  enter("ge\t/配\tm\t\n", "red\\x1b[31m\r\nnext\r\n");
  enter("get '/配置/m\t\n", "next\r\n");
  enter("create -e /mine\n", "Created /mine");
  enter("get /配置/\t", "my db  other");
  enter("o\t\n", "plain\r\n");
  enter("delete /mine", "delete /mine");
  terminal.Type("\x03");
  terminal.Await("zkgate> ");
  EXPECT_TRUE(native_.Exists("/mine"));
  terminal.Type("\x04");
  terminal.Await(Terminal::kPrompt);
  EXPECT_FALSE(native_.Exists("/mine"));

  terminal.Type("zkgatectl\n");
  enter("\x10\n", "plain\r\n");
  enter("\x1a", "Stopped");
  terminal.Type("fg\n");
  enter("get /配置/o\t\n", "plain\r\n");
  enter("quit\n", Terminal::kPrompt);
}

}  // namespace
}  // namespace zkgate::test
