// What zkgatectl's node commands do beyond zkCli's.

#include <csignal>

#include "tests/ctl/doc_examples.h"
#include "tests/ctl/fixture.h"

// The page's C++ block, which CMakeLists.txt extracts.
#include "nodes_example.inc"

namespace zkgate::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST_F(CtlTest, TheExamplesOfTheNodesPagePrintWhatItShows) {
  const std::string page = ReadPage("nodes.md");
  RunExamples(page, environment());

  const auto client = client::Client::Connect({.gateways = gateway_.address()});
  testing::internal::CaptureStdout();
  const absl::Status status = Publish(client.value());
  EXPECT_THAT(page, HasSubstr("```text\n" + testing::internal::GetCapturedStdout() + "```"));
  EXPECT_EQ(status, absl::OkStatus());
}

TEST_F(CtlTest, DataPassesThroughFilesUnchanged) {
  const std::string bytes("\0\xff\r\n", 4);
  EXPECT_EQ(Ctl({"create", "/a", "--file", folder_.Write("in", bytes)}).out, "Created /a\n");
  EXPECT_EQ(Ctl({"get", "--raw", "/a"}).out, bytes);
  EXPECT_EQ(CtlJson({"get", "/a"})["data_base64"], "AP8NCg==");
  EXPECT_TRUE(CtlJson({"get", "/a"})["data"].is_null());
  EXPECT_EQ(Ctl({"set", "/a", "-f", "-"}, "line\n").exit_code, 0);
  EXPECT_EQ(native_.Get("/a")->data, "line\n");
  for (const char* data : {"", "-x", "-5", "[a,b]", " 'q' ", "--"}) {
    EXPECT_EQ(Ctl({"set", "/a", "--", data}).exit_code, 0) << data;
    EXPECT_EQ(native_.Get("/a")->data, data);
  }
}

TEST_F(CtlTest, EachNodeCommandPrintsJson) {
  EXPECT_EQ(CtlJson({"create", "-s", "-p", "/j/n", "文"})["path"], "/j/n0000000000");
  EXPECT_EQ(CtlJson({"get", "/j/n0000000000"})["data"], "文");
  EXPECT_EQ(CtlJson({"set", "/j", "x"})["stat"]["dataVersion"], 1);
  EXPECT_EQ(CtlJson({"stat", "/j"})["stat"].size(), 11);
  EXPECT_THAT(CtlJson({"ls", "/j/"})["children"], ElementsAre("n0000000000"));
  EXPECT_THAT(CtlJson({"ls", "-R", "/j"})["paths"], ElementsAre("/j", "/j/n0000000000"));
  EXPECT_EQ(CtlJson({"delete", "/j/n0000000000"})["deleted"], 1);
  native_.Create("/j/a/b");
  EXPECT_EQ(CtlJson({"deleteall", "-b", "10", "/j"})["deleted"], 3);
}

TEST_F(CtlTest, NodeErrorsSayWhatToDoNext) {
  native_.Create("/a/b", "kept");
  struct Case {
    Words words;
    int exit_code;
    std::string text;
  };
  for (const Case& each : std::vector<Case>{
           {{"get", "/x"}, 1, "\"/x\" does not exist"},
           {{"get", "-w", "/x"}, 1, "\"/x\" does not exist"},
           {{"get", "a"}, 64, "must start with \"/\""},
           {{"create", "/x/y"}, 1, "Add -p"},
           {{"create", "-e", "/a"}, 1, "use: set"},
           {{"set", "/a/b"}, 64, "DATA is missing"},
           {{"set", "/a/b", "x", "-v", "3"}, 1, "not at version 3"},
           {{"set", "/a/b", "x", "-v", "4294967296"}, 64, "-v must be"},
           {{"set", "/a/b", "-f", "/no/such/file"}, 64, "No such file"},
           {{"set", "/a/b", "-f", "/dev/zero"}, 1, "--max_node_bytes"},
           {{"set", "/a/b", "x", "--guard", "job"}, 64, "needs a fencing token"},
           {{"set", "/a/b", "x", "--token", "5"}, 64, "needs --guard"},
           {{"set", "/a/b", "x", "--guard", "job", "--token", "5"}, 76, "does not hold"},
           {{"deleteall", "/a/"}, 64, "must not end with"},
           {{"deleteall", "/"}, 1, "reserved"}}) {
    const Finished result = Ctl(each.words);
    EXPECT_EQ(result.exit_code, each.exit_code) << result.err;
    EXPECT_THAT(result.err, HasSubstr(each.text));
    EXPECT_EQ(result.out, "");
  }
  EXPECT_EQ(native_.Get("/a/b")->data, "kept");
}

TEST_F(CtlTest, NoNodeCommandHangsWithoutAGateway) {
  gateway_.Kill();
  for (const Words& words : std::vector<Words>{{"ls", "/"},
                                               {"stat", "-w", "/"},
                                               {"create", "/a"},
                                               {"create", "-e", "/a"},
                                               {"deleteall", "/a"}}) {
    const Finished result = Ctl(words);
    EXPECT_EQ(result.exit_code, 69) << result.err;
    EXPECT_THAT(result.err, HasSubstr(gateway_.address()));
  }
}

TEST_F(CtlTest, WatchesGoOnUntilInterrupted) {
  const auto stat = StartCtl({"stat", "-w", "/w"});
  stat->AwaitErr("does not exist yet");
  native_.Create("/w", "one");
  stat->AwaitOut("dataVersion = 0");
  const auto get = StartCtl({"get", "-w", "/w"});
  const auto ls = StartCtl({"ls", "-w", "/w"});
  const auto tree = StartCtl({"ls", "-R", "-w", "/w"});
  get->AwaitOut("one\n");
  ls->AwaitOut("[]\n");
  tree->AwaitOut("/w\n");

  native_.Set("/w", "two");
  get->AwaitOut("one\ntwo\n");
  native_.Set("/w", "two");
  get->AwaitOut("one\ntwo\ntwo\n");
  stat->AwaitOut("dataVersion = 2");
  native_.Create("/w/a");
  ls->AwaitOut("[]\n[a]\n");
  tree->AwaitOut("/w\n/w/a\n");
  native_.Create("/w/a/b");
  tree->AwaitOut("/w\n/w/a\n/w/a/b\n");

  ASSERT_EQ(Ctl({"deleteall", "/w"}).exit_code, 0);
  for (Process* watch : {stat.get(), get.get(), ls.get(), tree.get()}) {
    watch->AwaitErr("/w has been deleted");
    watch->Signal(SIGTERM);
    EXPECT_EQ(watch->Wait(), 0);
  }
  EXPECT_EQ(get->out(), "one\ntwo\ntwo\n");
}

TEST_F(CtlTest, AnEphemeralNodeLastsAsLongAsItsCommand) {
  const auto stopped = StartCtl({"create", "-e", "/stopped"});
  const auto killed = StartCtl({"create", "-e", "/killed"});
  const auto lost = StartCtl({"create", "-e", "/lost"});
  for (Process* each : {stopped.get(), killed.get(), lost.get()}) each->AwaitOut("Created");

  stopped->Signal(SIGINT);
  EXPECT_EQ(stopped->Wait(), 0);
  EXPECT_FALSE(native_.Exists("/stopped"));
  killed->Kill();
  EXPECT_TRUE(Eventually([&] { return !native_.Exists("/killed"); }));
  EXPECT_TRUE(native_.Delete("/lost"));
  EXPECT_EQ(lost->Wait(), 76);
  EXPECT_THAT(lost->err(), HasSubstr("/lost is gone"));
}

}  // namespace
}  // namespace zkgate::test
