#ifndef ZKGATE_CLIENT_CTL_FRAME_SIGNALS_H_
#define ZKGATE_CLIENT_CTL_FRAME_SIGNALS_H_

#include <condition_variable>
#include <csignal>
#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <stop_token>
#include <thread>
#include <vector>

#include "absl/time/time.h"

namespace zkgate::ctl {

struct Signal {
  int number = 0;
  // It was typed, as Ctrl-C is, so the whole foreground process group has had it.
  bool from_keyboard = false;

  // INT, TERM, HUP and QUIT.
  bool asks_to_stop() const;
};

// While one lives, the signals that ask a program to stop come to it in place of ending the
// process, so that a command can let go of what it holds. They nest: the newest gets the signals,
// which lets Ctrl-C end a shell's command and not the shell. Under nohup, HUP stays ignored.
class Signals {
 public:
  // `more` are caught as well.
  explicit Signals(const std::vector<int>& more = {});
  ~Signals();
  Signals(const Signals&) = delete;
  Signals& operator=(const Signals&) = delete;

  // Requested by the first signal that asks to stop. It is what the library's `cancel` takes.
  std::stop_token stop_token() const { return stop_.get_token(); }
  // That signal, or zero.
  int stop_signal() const;

  // Returns the next signal, or nothing after a Wake or the timeout.
  std::optional<Signal> Wait(absl::Duration timeout = absl::InfiniteDuration());
  // Ends the present Wait, or else the next. Safe from any thread.
  void Wake();

 private:
  void Receive();

  int pipe_[2] = {-1, -1};
  int outer_pipe_ = -1;
  std::map<int, struct sigaction> outer_actions_;
  std::stop_source stop_;
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Signal> pending_;
  int stop_signal_ = 0;
  bool woken_ = false;
  std::thread receiver_;
};

// Ends the process by Ctrl-C's signal if that is what `exit_code` stands for. A script goes on to
// its next line unless the program that the user interrupted died of it.
void DieIfInterrupted(int exit_code);

}  // namespace zkgate::ctl

#endif  // ZKGATE_CLIENT_CTL_FRAME_SIGNALS_H_
