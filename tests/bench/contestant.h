#ifndef ZKGATE_TESTS_BENCH_CONTESTANT_H_
#define ZKGATE_TESTS_BENCH_CONTESTANT_H_

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/time/time.h"

namespace zkgate::bench {

// Clients that each take and release a lock as fast as they can. Client i uses lock i % locks and
// connection i % connections.
struct Workload {
  std::string name;
  int clients = 0;
  int locks = 0;
  int connections = 0;
};

// The outcome of one timed run.
struct Sample {
  // From the start until the last client finished its last cycle.
  absl::Duration elapsed;
  // How long each successful cycle took.
  std::vector<double> cycle_ms;
  int64_t failures = 0;
  // Grants that came while the lock was held, or whose token did not rise.
  int64_t violations = 0;
};

// One way to take locks. It keeps its connections from one run to the next.
class Contestant {
 public:
  virtual ~Contestant() = default;
  // Every client makes at least one cycle, however short the run.
  virtual Sample Run(const Workload& workload, absl::Duration duration) = 0;
};

// Curator's InterProcessMutex, in a JVM of its own.
std::unique_ptr<Contestant> NewCurator(const std::string& zookeeper);

// The generated stubs on one completion queue, with a lease and one reused stream for each client.
std::unique_ptr<Contestant> NewRawStubs(const std::string& gateway);

// The C++ client with its default lease, on a thread for each client. A cycle ends when the release
// is confirmed, as Curator's does, or else when it is sent.
enum class Release { kAwaited, kSent };
std::unique_ptr<Contestant> NewClientLibrary(const std::string& gateway, Release release);

// What one lock protects. It notices two holders at once, and a token that does not rise.
class GuardedResource {
 public:
  [[nodiscard]] bool Enter(int64_t token) {
    const bool alone = ++inside_ == 1;
    return last_token_.exchange(token) < token && alone;
  }
  void Leave() { --inside_; }

 private:
  std::atomic<int> inside_ = 0;
  std::atomic<int64_t> last_token_ = 0;
};

}  // namespace zkgate::bench

#endif  // ZKGATE_TESTS_BENCH_CONTESTANT_H_
