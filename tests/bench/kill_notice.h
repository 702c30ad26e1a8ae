#ifndef ZKGATE_TESTS_BENCH_KILL_NOTICE_H_
#define ZKGATE_TESTS_BENCH_KILL_NOTICE_H_

#include <string>

#include "absl/time/time.h"

namespace zkgate::bench {

// Each starts a client with no lease, kills it with SIGKILL, and returns the time from just before
// the signal until the next waiter holds the lock, or until a watcher has a list without it.
absl::Duration TimeKilledHolder(const std::string& gateway);
absl::Duration TimeKilledMember(const std::string& gateway);

}  // namespace zkgate::bench

#endif  // ZKGATE_TESTS_BENCH_KILL_NOTICE_H_
