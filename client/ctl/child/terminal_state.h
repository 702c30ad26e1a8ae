#ifndef ZKGATE_CLIENT_CTL_CHILD_TERMINAL_STATE_H_
#define ZKGATE_CLIENT_CTL_CHILD_TERMINAL_STATE_H_

#include <termios.h>

#include <optional>

namespace zkgate::ctl {

// A command that dies of a signal can leave the terminal raw, or in the hands of a dead process
// group. A shell repairs that for its own children, but it sees zkgatectl exit normally.
class TerminalState {
 public:
  // Does nothing unless stdin and stdout are a terminal and this job is in its foreground.
  void Save();
  // Does nothing if another job has the terminal by now.
  void Restore() const;

 private:
  std::optional<termios> modes_;
};

}  // namespace zkgate::ctl

#endif  // ZKGATE_CLIENT_CTL_CHILD_TERMINAL_STATE_H_
