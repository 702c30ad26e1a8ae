// How a command ends: exit codes, and errors that say what to do next.

#ifndef ZKGATE_CLIENT_CTL_FRAME_OUTCOME_H_
#define ZKGATE_CLIENT_CTL_FRAME_OUTCOME_H_

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace zkgate::ctl {

// `lock` passes on its command's exit code, so ours keep clear of those that commands often use.
inline constexpr int kExitOk = 0;
inline constexpr int kExitFailed = 1;
inline constexpr int kExitUsage = 64;
inline constexpr int kExitUnavailable = 69;
inline constexpr int kExitBusy = 75;
inline constexpr int kExitLost = 76;
inline constexpr int kExitCannotRun = 126;
inline constexpr int kExitNoProgram = 127;
inline constexpr int kExitBySignal = 128;  // Plus the signal.

// An exit code, or an error for the frame to print and turn into one.
using Outcome = absl::StatusOr<int>;

// Says what to do next, in place of the advice that goes with the error's reason.
absl::Status WithAdvice(absl::Status error, absl::string_view advice);

// Sets the exit code, in place of the one that goes with the error's code.
absl::Status WithExitCode(absl::Status error, int exit_code);

// Prints the error and the advice on stderr, as one object if `json`. Returns the exit code.
int Report(const absl::Status& error, bool json);

}  // namespace zkgate::ctl

#endif  // ZKGATE_CLIENT_CTL_FRAME_OUTCOME_H_
