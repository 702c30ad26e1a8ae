#ifndef ZKGATE_CLIENT_CTL_CHILD_CHILD_H_
#define ZKGATE_CLIENT_CTL_CHILD_CHILD_H_

#include <sys/types.h>

#include <atomic>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "absl/status/statusor.h"
#include "client/ctl/child/guard.h"
#include "client/ctl/child/terminal_state.h"
#include "client/ctl/frame/outcome.h"

namespace zkgate::ctl {

// Passed on to the command, beside the signals that ask to stop.
inline const std::vector<int> kUserSignals = {SIGUSR1, SIGUSR2};

// The user's command, under a guard (guard.h). Neither it nor anything that it starts outlives this
// object or this process. The process must have no other children.
class Child {
 public:
  // Forks the processes, which is best done before there are threads, and runs nothing yet. Null if
  // `command` is empty.
  static absl::StatusOr<std::unique_ptr<Child>> Prepare(const std::vector<std::string>& command);

  ~Child();
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;

  // Runs the command with these variables, at least one, added to its environment. Wakes
  // `signals` when it has ended, so call Kill before that goes.
  void Start(const std::map<std::string, std::string>& variables, Signals& signals);

  void SetDeadlines(const Deadlines& deadlines);
  void PassOn(const Signal& signal);

  // Whether the command and all that it started are gone.
  bool ended() const { return ended_; }
  // Makes it so at once.
  void Kill();

  // Once it has ended: whether a deadline passed while it ran, and its exit code.
  bool cut_short() const { return report_ && report_->cut_short; }
  Outcome outcome() const;

 private:
  explicit Child(std::string program) : program_(std::move(program)) {}

  absl::Status Fork(const std::vector<std::string>& command);
  void AwaitGuard();

  const std::string program_;
  pid_t guard_ = -1;
  int control_ = -1;
  int launch_ = -1;
  TerminalState terminal_;
  std::optional<GuardReport> report_;  // Set before `ended_`, unless the guard was killed.
  std::atomic<bool> ended_ = false;
  std::thread waiter_;
};

}  // namespace zkgate::ctl

#endif  // ZKGATE_CLIENT_CTL_CHILD_CHILD_H_
