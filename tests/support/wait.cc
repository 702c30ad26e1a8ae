#include "tests/support/wait.h"

#include <cerrno>
#include <chrono>
#include <stdexcept>
#include <system_error>

#include "absl/time/clock.h"

namespace zkgate::test {

absl::Time Now() {
  return absl::UnixEpoch() + absl::FromChrono(std::chrono::steady_clock::now().time_since_epoch());
}

bool Eventually(absl::FunctionRef<bool()> condition, absl::Duration timeout) {
  const absl::Time deadline = Now() + timeout;
  while (!condition()) {
    if (Now() > deadline) return false;
    absl::SleepFor(absl::Milliseconds(5));
  }
  return true;
}

void Fail(const std::string& message) { throw std::runtime_error(message); }

int CheckErrno(int result, const char* call) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), call);
  return result;
}

}  // namespace zkgate::test
