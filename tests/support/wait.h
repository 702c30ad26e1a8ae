#ifndef ZKGATE_TESTS_SUPPORT_WAIT_H_
#define ZKGATE_TESTS_SUPPORT_WAIT_H_

#include <string>

#include "absl/functional/function_ref.h"
#include "absl/time/time.h"

namespace zkgate::test {

// How long a test waits for what must happen. Only a failing test pays it, so it is sized for a
// loaded machine under sanitizers.
inline constexpr absl::Duration kPatience = absl::Seconds(30);

// A monotonic clock that all processes of the machine share.
absl::Time Now();

// Polls until `condition` holds. False if it still does not after `timeout`.
[[nodiscard]] bool Eventually(absl::FunctionRef<bool()> condition,
                              absl::Duration timeout = kPatience);

// How the helpers in this folder report that they could not do what they were asked. It throws,
// which GoogleTest turns into a failure of the current test, and destructors end its processes.
[[noreturn]] void Fail(const std::string& message);

// Returns `result`, or fails with errno's text if it is negative.
int CheckErrno(int result, const char* call);

}  // namespace zkgate::test

#endif  // ZKGATE_TESTS_SUPPORT_WAIT_H_
