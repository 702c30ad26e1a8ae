#include "tests/ctl/fixture.h"

#include <cstdlib>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "tests/support/zookeeper.h"

namespace zkgate::test {

Environment CtlTest::environment() const {
  const std::filesystem::path program = ProgramPath("zkgatectl");
  return {{"ZKGATE_GATEWAY", gateway_.address()},
          {"PATH", absl::StrCat(program.parent_path().string(), ":", std::getenv("PATH"))},
          {"DIR", folder_.path()}};
}

Finished CtlTest::Ctl(Words words, const std::string& input) const {
  words.insert(words.begin(), ProgramPath("zkgatectl"));
  return RunCommand(words, environment(), input);
}

std::unique_ptr<Process> CtlTest::StartCtl(Words words) const {
  words.insert(words.begin(), ProgramPath("zkgatectl"));
  return std::make_unique<Process>(words, environment());
}

nlohmann::json CtlTest::CtlJson(Words words) const {
  words.insert(words.begin(), "--json");
  const Finished finished = Ctl(std::move(words));
  if (finished.exit_code != 0) Fail("zkgatectl failed: " + finished.err);
  return nlohmann::json::parse(finished.out);
}

std::unique_ptr<Process> CtlTest::StartHolder(Words words) const {
  std::unique_ptr<Process> holder = StartCtl(std::move(words));
  holder->AwaitOut("\n");
  return holder;
}

std::unique_ptr<Process> CtlTest::StartWaiter(Words words) const {
  std::unique_ptr<Process> waiter = StartCtl(std::move(words));
  waiter->AwaitErr("waiting for");
  return waiter;
}

Gateway CtlTest::NewGateway(const std::string& zookeeper) {
  return Gateway(zookeeper, {"--session_timeout=20s"});
}

std::string CtlTest::NewChroot() {
  const std::string address = ZooKeeper::Shared().address();
  return address + NativeClient(address).Create("/ctl-", "", NativeClient::Kind::kSequential);
}

std::vector<nlohmann::json> JsonLines(const std::string& text) {
  std::vector<std::string> lines = absl::StrSplit(text, '\n');
  lines.pop_back();
  std::vector<nlohmann::json> values;
  values.reserve(lines.size());
  for (const std::string& line : lines) values.push_back(nlohmann::json::parse(line));
  return values;
}

char ProcessState(pid_t pid) {
  const std::string stat = ReadFile(absl::StrCat("/proc/", pid, "/stat"));
  const char state = stat.empty() ? 'X' : stat.at(stat.rfind(')') + 2);
  return state == 'Z' || state == 'X' ? '\0' : state;
}

}  // namespace zkgate::test
