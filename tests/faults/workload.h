#ifndef ZKGATE_TESTS_FAULTS_WORKLOAD_H_
#define ZKGATE_TESTS_FAULTS_WORKLOAD_H_

#include <array>

// The names that fault_client uses. Each has a history file of the same name.

namespace zkgate::test {

inline constexpr char kMutex[] = "mutex";
inline constexpr char kReadWrite[] = "read-write";
inline constexpr char kSemaphore[] = "semaphore";
// A mutex whose holders have no lease, so that only fencing protects its counter.
inline constexpr char kUnleased[] = "unleased";
inline constexpr std::array<const char*, 4> kLocks = {kMutex, kReadWrite, kSemaphore, kUnleased};

inline constexpr char kService[] = "service";
// A persistent member of the service, whose data is a rising number.
inline constexpr char kAnchor[] = "anchor";

}  // namespace zkgate::test

#endif  // ZKGATE_TESTS_FAULTS_WORKLOAD_H_
