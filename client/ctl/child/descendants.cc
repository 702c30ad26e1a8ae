#include "client/ctl/child/descendants.h"

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>
#include <string>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/time/clock.h"

namespace zkgate::ctl {
namespace {

// Zero if the process has gone. The line is "PID (NAME) STATE PARENT ...", with any bytes in NAME.
pid_t ParentOf(const std::filesystem::path& process) {
  std::string line;
  std::getline(std::ifstream(process / "stat"), line, '\0');
  char state = 0;
  pid_t parent = 0;
  std::istringstream(line.substr(line.rfind(')') + 1)) >> state >> parent;
  return parent;
}

// Parents come before their children.
std::vector<pid_t> Descendants() {
  std::multimap<pid_t, pid_t> children;
  std::error_code error;
  for (std::filesystem::directory_iterator entry("/proc", error), end; entry != end;
       entry.increment(error)) {
    pid_t pid = 0;
    if (absl::SimpleAtoi(entry->path().filename().string(), &pid)) {
      children.emplace(ParentOf(entry->path()), pid);
    }
  }
  std::vector<pid_t> found = {getpid()};
  for (size_t i = 0; i < found.size(); ++i) {
    while (const auto child = children.extract(found[i])) found.push_back(child.mapped());
  }
  std::erase(found, getpid());
  return found;
}

// Returns whether any child is left.
bool ReapChildren() {
  pid_t reaped = 0;
  do {
    reaped = waitpid(-1, nullptr, WNOHANG);
  } while (reaped > 0);
  return reaped == 0;
}

}  // namespace

void TerminateDescendants() {
  for (const pid_t pid : Descendants()) {
    kill(pid, SIGTERM);
    kill(pid, SIGCONT);
  }
}

void KillDescendants() {
  // What was forked during one pass is found by the next.
  for (absl::Duration pause = absl::Milliseconds(1); ReapChildren(); pause *= 2) {
    for (const pid_t pid : Descendants()) kill(pid, SIGKILL);
    pause = std::min(pause, absl::Milliseconds(100));
    absl::SleepFor(pause);
  }
}

}  // namespace zkgate::ctl
