#ifndef ZKGATE_TESTS_SUPPORT_PROCESS_H_
#define ZKGATE_TESTS_SUPPORT_PROCESS_H_

#include <sys/types.h>

#include <atomic>
#include <map>
#include <string>
#include <thread>
#include <vector>

#include "absl/synchronization/notification.h"
#include "tests/support/sockets.h"
#include "tests/support/wait.h"

namespace zkgate::test {

using Environment = std::map<std::string, std::string>;

// A child process in a process group of its own, with its output captured. The destructor kills
// the group, and the kernel kills the child if the test dies first.
class Process {
 public:
  // Looks `argv[0]` up in PATH. The child has the test's environment, less any ZKGATE_ variable,
  // plus `environment`.
  explicit Process(const std::vector<std::string>& argv, const Environment& environment = {});
  ~Process();
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  pid_t pid() const { return pid_; }
  bool running() const { return !exited_.HasBeenNotified(); }

  // All that the child has written so far to stdout and to stderr.
  std::string out() const;
  std::string err() const;

  // These fail, showing the output, if the child exits or `timeout` passes without `text` in it.
  void AwaitOut(const std::string& text, absl::Duration timeout = kPatience) const;
  void AwaitErr(const std::string& text, absl::Duration timeout = kPatience) const;

  // Standard input is a pipe that stays open until CloseInput.
  void Write(const std::string& input);
  void CloseInput();

  void Signal(int signal) const;
  void Kill();          // SIGKILL; returns once the child is dead.
  void Freeze() const;  // SIGSTOP; returns once the child has stopped.
  void Thaw() const;

  // The exit code, or 128 plus the signal that ended the child. Fails after `timeout`.
  int Wait(absl::Duration timeout = kPatience) const;

 private:
  void Await(const Descriptor& file, const std::string& text, absl::Duration timeout) const;
  [[noreturn]] void FailWithOutput(const std::string& problem) const;

  std::string name_;
  Descriptor in_;
  Descriptor out_;
  Descriptor err_;
  std::atomic<pid_t> pid_ = -1;
  int exit_code_ = 0;  // Set before `exited_`.
  absl::Notification exited_;
  // The kernel kills the child when the thread that forked it ends, so each has a thread.
  std::thread parent_;
};

struct Finished {
  int exit_code = 0;
  std::string out;
  std::string err;
};

// Runs a command to its end, with `input` as its standard input.
Finished RunCommand(const std::vector<std::string>& argv, const Environment& environment = {},
                    const std::string& input = "");

}  // namespace zkgate::test

#endif  // ZKGATE_TESTS_SUPPORT_PROCESS_H_
