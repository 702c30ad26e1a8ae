#include "client/ctl/child/terminal_state.h"

#include <unistd.h>

#include <cerrno>
#include <csignal>

namespace zkgate::ctl {

void TerminalState::Save() {
  termios modes = {};
  if (isatty(STDOUT_FILENO) && tcgetpgrp(STDIN_FILENO) == getpgrp() &&
      tcgetattr(STDIN_FILENO, &modes) == 0) {
    modes_ = modes;
  }
}

void TerminalState::Restore() const {
  if (!modes_) return;
  const pid_t foreground = tcgetpgrp(STDIN_FILENO);
  const bool abandoned = foreground > 0 && kill(-foreground, 0) != 0 && errno == ESRCH;
  if (foreground != getpgrp() && !abandoned) return;
  // Taking the terminal from the background would stop us.
  const auto before = std::signal(SIGTTOU, SIG_IGN);
  tcsetpgrp(STDIN_FILENO, getpgrp());
  std::signal(SIGTTOU, before);
  tcsetattr(STDIN_FILENO, TCSANOW, &*modes_);
}

}  // namespace zkgate::ctl
