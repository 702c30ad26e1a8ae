#include "client/ctl/child/child.h"

#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "client/ctl/child/descendants.h"

namespace zkgate::ctl {
namespace {

absl::Status CannotRun(const std::string& program, int error) {
  return WithExitCode(absl::FailedPreconditionError(
                          absl::StrCat("cannot run \"", program, "\": ", std::strerror(error))),
                      error == ENOENT ? kExitNoProgram : kExitCannotRun);
}

// Returns our end, or -1.
int SocketPair(int type, int* other_end) {
  std::array<int, 2> ends = {-1, -1};
  if (socketpair(AF_UNIX, type | SOCK_CLOEXEC, 0, ends.data()) != 0) return -1;
  *other_end = ends[1];
  return ends[0];
}

template <typename T>
std::optional<T> ReceiveFrom(int socket, int flags = 0) {
  T value = {};
  if (TEMP_FAILURE_RETRY(recv(socket, &value, sizeof value, flags)) != sizeof value) return {};
  return value;
}

// A peer that is gone needs no answer: the guard's end shows it.
void SendTo(int socket, const void* bytes, size_t size) {
  TEMP_FAILURE_RETRY(send(socket, bytes, size, MSG_NOSIGNAL));
}

}  // namespace

absl::StatusOr<std::unique_ptr<Child>> Child::Prepare(const std::vector<std::string>& command) {
  if (command.empty()) return nullptr;
  std::unique_ptr<Child> child(new Child(command.front()));
  if (absl::Status status = child->Fork(command); !status.ok()) return status;
  const int error = ReceiveFrom<int>(child->control_).value_or(ECHILD);
  if (error != 0) return CannotRun(command.front(), error);
  return child;
}

absl::Status Child::Fork(const std::vector<std::string>& command) {
  GuardSetup setup = {.command = command};
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &setup.mask);
  const absl::Cleanup restore = [&] {
    pthread_sigmask(SIG_SETMASK, &setup.mask, nullptr);
    close(setup.control);
    close(setup.launch);
  };
  // If our parent ignored it, there would be no exit code to wait for.
  std::signal(SIGCHLD, SIG_DFL);
  // Should the guard be killed, what it was guarding becomes ours to end.
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  control_ = SocketPair(SOCK_SEQPACKET, &setup.control);
  launch_ = SocketPair(SOCK_STREAM, &setup.launch);
  if (control_ >= 0 && launch_ >= 0) guard_ = fork();
  if (guard_ < 0) return CannotRun(program_, errno);
  if (guard_ > 0) return absl::OkStatus();
  close(control_);
  close(launch_);
  RunGuard(setup);
}

Child::~Child() {
  Kill();
  close(control_);
  close(launch_);
}

void Child::Start(const std::map<std::string, std::string>& variables, Signals& signals) {
  terminal_.Save();
  std::string bytes;
  for (const auto& [name, value] : variables) (bytes += absl::StrCat(name, "=", value)) += '\0';
  SendTo(launch_, bytes.data(), bytes.size());
  shutdown(launch_, SHUT_WR);
  waiter_ = std::thread([this, &signals] {
    AwaitGuard();
    signals.Wake();
  });
}

void Child::SetDeadlines(const Deadlines& deadlines) {
  const GuardOrder order = {.deadlines = deadlines};
  SendTo(control_, &order, sizeof order);
}

void Child::PassOn(const Signal& signal) {
  const GuardOrder order = {.signal = signal};
  SendTo(control_, &order, sizeof order);
}

void Child::Kill() {
  shutdown(control_, SHUT_WR);
  if (waiter_.joinable()) waiter_.join();
  if (!ended_ && guard_ > 0) AwaitGuard();
}

void Child::AwaitGuard() {
  report_ = ReceiveFrom<GuardReport>(control_);
  TEMP_FAILURE_RETRY(waitpid(guard_, nullptr, 0));
  if (!report_) KillDescendants();
  if (!report_ || WIFSIGNALED(report_->wait_status)) terminal_.Restore();
  ended_ = true;
}

Outcome Child::outcome() const {
  if (!report_) return absl::AbortedError("zkgate-guard was killed, and the command with it");
  if (const auto error = ReceiveFrom<int>(launch_, MSG_DONTWAIT | MSG_PEEK)) {
    return CannotRun(program_, *error);
  }
  const int status = report_->wait_status;
  return WIFSIGNALED(status) ? kExitBySignal + WTERMSIG(status) : WEXITSTATUS(status);
}

}  // namespace zkgate::ctl
