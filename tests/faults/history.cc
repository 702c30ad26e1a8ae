#include "tests/faults/history.h"

#include <fcntl.h>
#include <unistd.h>

#include <sstream>

#include "absl/strings/str_format.h"
#include "tests/support/wait.h"

namespace zkgate::test {
namespace {

// No line crosses a page, which is where SIGKILL can cut a write short.
constexpr ssize_t kLineBytes = 128;

Event ParseEvent(const std::string& line) {
  Event event;
  char kind = 0;
  int64_t at = 0;
  int64_t until = 0;
  std::istringstream in(line);
  if (!(in >> at >> kind >> event.client >> event.token >> until >> event.value >> event.members)) {
    Fail("not an event: " + line);
  }
  event.kind = Event::Kind{kind};
  event.at = absl::FromUnixMicros(at);
  event.until = absl::FromUnixMicros(until);
  return event;
}

}  // namespace

std::string ToString(const Event& event) {
  return absl::StrFormat("%d %c %d %d %d %d %d", absl::ToUnixMicros(event.at),
                         static_cast<char>(event.kind), event.client, event.token,
                         absl::ToUnixMicros(event.until), event.value, event.members);
}

bool FencedCounter::Apply(const Event& event) {
  if (event.kind != Event::Kind::kRead && event.kind != Event::Kind::kWrote) return true;
  if (event.token < fence_) return false;
  fence_ = event.token;
  if (event.kind == Event::Kind::kWrote) value_ = event.value;
  return true;
}

HistoryFile::HistoryFile(const std::filesystem::path& path)
    : file_(CheckErrno(open(path.c_str(), O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0600), "open")) {
}

size_t HistoryFile::Append(const Event& event) {
  const std::string line = absl::StrFormat("%-*s\n", kLineBytes - 1, ToString(event));
  if (write(file_.get(), line.data(), line.size()) != kLineBytes) Fail("cannot record an event");
  return lseek(file_.get(), 0, SEEK_CUR) / kLineBytes - 1;
}

const History& HistoryFile::Read() {
  std::string line(kLineBytes, ' ');
  while (pread(file_.get(), line.data(), kLineBytes, events_.size() * kLineBytes) == kLineBytes) {
    events_.push_back(ParseEvent(line));
  }
  return events_;
}

}  // namespace zkgate::test
