#ifndef ZKGATE_TESTS_FAULTS_HISTORY_H_
#define ZKGATE_TESTS_FAULTS_HISTORY_H_

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "tests/support/sockets.h"

namespace zkgate::test {

// One thing that a client did or saw. Times are by Now(), which all processes share.
struct Event {
  enum class Kind : char {
    kGranted = 'G',   // `value` is how many may hold the lock at once, this holder included.
    kPromised = 'P',  // `until` moved.
    kReleased = 'R',  // Recorded before the release is sent.
    kLost = 'L',
    kRead = 'r',   // Of the counter.
    kWrote = 'w',  // `value` is the counter's new value.
    kJoined = 'J',
    kStarted = 'N',  // A new process watches in place of the client's last.
    kListed = 'S',   // `token` is the revision, `value` the anchor's number, `members` the size.
  };

  Kind kind = Kind::kGranted;
  int client = 0;
  int64_t token = 0;
  absl::Time at{};
  // The stop-by time. A holder without a lease is promised nothing, so it is not after `at`.
  absl::Time until{};
  int64_t value = 0;
  int64_t members = 0;
};
using History = std::vector<Event>;

inline constexpr int64_t kAnyNumberOfReaders = 1'000'000;
inline constexpr int64_t kNoAnchor = -1;

// A line of a history file, less its padding.
std::string ToString(const Event& event);

// A counter that refuses any token below the largest that it has seen, in reads too: or a slow
// holder's write could land between its successor's read and write.
class FencedCounter {
 public:
  // False if the event is a read or a write, and is refused.
  bool Apply(const Event& event);
  int64_t value() const { return value_; }

 private:
  int64_t fence_ = 0;
  int64_t value_ = 0;
};

// A history that many processes append to. The kernel orders the appends, so replaying the file
// gives all of them one counter, which no frozen or killed process can block or damage.
class HistoryFile {
 public:
  explicit HistoryFile(const std::filesystem::path& path);

  // Returns the event's index.
  size_t Append(const Event& event);
  // Everything so far. The reference lasts until the next call.
  const History& Read();

 private:
  Descriptor file_;
  History events_;
};

}  // namespace zkgate::test

#endif  // ZKGATE_TESTS_FAULTS_HISTORY_H_
