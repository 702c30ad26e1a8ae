#include "client/ctl/frame/signals.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <system_error>
#include <tuple>
#include <utility>

#include "client/ctl/frame/outcome.h"

namespace zkgate::ctl {
namespace {

constexpr std::array kStopSignals = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};

std::atomic<int> signal_pipe = -1;
std::atomic<bool> ctrl_c_typed = false;

void OnSignal(int number, siginfo_t* info, void* /*context*/) {
  const int saved_errno = errno;
  const bool typed = info->si_code == SI_KERNEL && (number == SIGINT || number == SIGQUIT);
  if (typed && number == SIGINT) ctrl_c_typed = true;
  const std::array<int, 2> message = {number, typed};
  std::ignore = write(signal_pipe, message.data(), sizeof message);
  errno = saved_errno;
}

}  // namespace

bool Signal::asks_to_stop() const { return std::ranges::count(kStopSignals, number) > 0; }

Signals::Signals(const std::vector<int>& more) {
  if (pipe2(pipe_, O_CLOEXEC) != 0) throw std::system_error(errno, std::generic_category(), "pipe");
  fcntl(pipe_[1], F_SETFL, O_NONBLOCK);
  receiver_ = std::thread([this] { Receive(); });
  outer_pipe_ = signal_pipe.exchange(pipe_[1]);

  struct sigaction action = {};
  action.sa_sigaction = OnSignal;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  std::vector<int> numbers = more;
  numbers.insert(numbers.end(), kStopSignals.begin(), kStopSignals.end());
  for (const int number : numbers) {
    struct sigaction& outer = outer_actions_[number];
    sigaction(number, nullptr, &outer);
    if (number != SIGHUP || outer.sa_handler != SIG_IGN) sigaction(number, &action, nullptr);
  }
}

Signals::~Signals() {
  for (const auto& [number, action] : outer_actions_) sigaction(number, &action, nullptr);
  signal_pipe = outer_pipe_;
  close(pipe_[1]);
  receiver_.join();
  close(pipe_[0]);
}

int Signals::stop_signal() const {
  const std::lock_guard lock(mutex_);
  return stop_signal_;
}

std::optional<Signal> Signals::Wait(absl::Duration timeout) {
  std::unique_lock lock(mutex_);
  const auto ready = [this] { return woken_ || !pending_.empty(); };
  if (timeout > absl::Hours(24 * 365)) {
    changed_.wait(lock, ready);
  } else {
    changed_.wait_for(lock, absl::ToChronoNanoseconds(timeout), ready);
  }
  if (pending_.empty()) {
    woken_ = false;
    return std::nullopt;
  }
  const Signal signal = pending_.front();
  pending_.pop_front();
  return signal;
}

void Signals::Wake() {
  const std::lock_guard lock(mutex_);
  woken_ = true;
  changed_.notify_all();
}

void Signals::Receive() {
  std::array<int, 2> message = {};
  while (TEMP_FAILURE_RETRY(read(pipe_[0], message.data(), sizeof message)) > 0) {
    const Signal signal = {message[0], message[1] != 0};
    const std::lock_guard lock(mutex_);
    pending_.push_back(signal);
    if (signal.asks_to_stop() && stop_signal_ == 0) {
      stop_signal_ = signal.number;
      stop_.request_stop();
    }
    changed_.notify_all();
  }
}

void DieIfInterrupted(int exit_code) {
  if (exit_code != kExitBySignal + SIGINT || !ctrl_c_typed) return;
  std::signal(SIGINT, SIG_DFL);
  std::raise(SIGINT);
}

}  // namespace zkgate::ctl
