#include "tests/interop/native/agent.h"

#include <atomic>
#include <map>
#include <mutex>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tests/support/files.h"
#include "tests/support/zookeeper.h"

namespace zkgate::test {
namespace {

std::vector<std::string> JavaCommand(const std::string& main, const std::string& libraries) {
  const std::string folder = ZKGATE_INTEROP_DIR "/native-java/";
  return {"java",
          "-XX:TieredStopAtLevel=1",
          "-XX:+UseSerialGC",
          "-cp",
          absl::StrCat(folder, "classes:", ReadFile(folder + libraries + ".classpath")),
          main};
}

std::vector<std::string> CommandOf(Agent agent) {
  switch (agent) {
    case Agent::kCurator:
      return JavaCommand("CuratorAgent", "without-spring");
    case Agent::kSpring:
      return JavaCommand("SpringAgent", "with-spring");
    case Agent::kListServers:
      return JavaCommand("ListServers", "without-spring");
    case Agent::kKazoo:
      return {ZKGATE_INTEROP_DIR "/venv/bin/python",
              ZKGATE_SOURCE_DIR "/tests/interop/native/kazoo_agent.py"};
    case Agent::kGo:
      return {ZKGATE_INTEROP_DIR "/native-go"};
  }
  Fail("there is no such agent");
}

Process& ProcessOf(Agent agent) {
  std::vector<std::string> argv = CommandOf(agent);
  argv.push_back(ZooKeeper::Shared().address());
  static std::mutex mutex;
  static std::map<Agent, Process> processes;
  const std::lock_guard lock(mutex);
  return processes.try_emplace(agent, argv).first->second;
}

std::string NewTaskId() {
  static std::atomic<int> count = 0;
  return absl::StrCat("#", ++count);
}

}  // namespace

NativeTask::NativeTask(Agent agent, const std::string& command)
    : agent_(ProcessOf(agent)), id_(NewTaskId()), step_start_(agent_.out().size()) {
  agent_.Write(absl::StrCat(id_, " ", command, "\n"));
}

std::optional<std::string> NativeTask::Poll() const {
  const std::string out = agent_.out();
  const size_t line = out.find(id_ + " ", step_start_);
  const size_t end = out.find('\n', line);
  if (end == std::string::npos) return std::nullopt;
  const size_t text = line + id_.size() + 1;
  return out.substr(text, end - text);
}

std::string NativeTask::Answer() const {
  // The first answer includes the start of a JVM.
  if (!Eventually([&] { return Poll() || !agent_.running(); }, 3 * kPatience) || !Poll()) {
    Fail("the agent did not answer; its log is:\n" + agent_.err());
  }
  return Poll().value();
}

void NativeTask::Proceed() {
  step_start_ = agent_.out().size();
  agent_.Write(id_ + "\n");
}

std::string NativeTask::Next() {
  Proceed();
  return Answer();
}

}  // namespace zkgate::test
