#include "tests/support/process.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <future>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

namespace zkgate::test {
namespace {

// A file in memory: unlike a pipe, it never blocks the child.
Descriptor NewCapture() {
  Descriptor file(CheckErrno(memfd_create("output", MFD_CLOEXEC), "memfd_create"));
  CheckErrno(fcntl(file.get(), F_SETFL, O_APPEND), "fcntl");
  return file;
}

std::string ReadCapture(const Descriptor& file) {
  struct stat info {};
  CheckErrno(fstat(file.get(), &info), "fstat");
  std::string text(info.st_size, '\0');
  text.resize(
      CheckErrno(static_cast<int>(pread(file.get(), text.data(), text.size(), 0)), "pread"));
  return text;
}

std::vector<std::string> ChildEnvironment(const Environment& added) {
  std::vector<std::string> variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string variable = *entry;
    if (!variable.starts_with("ZKGATE_") &&
        !added.contains(variable.substr(0, variable.find('=')))) {
      variables.push_back(variable);
    }
  }
  for (const auto& [name, value] : added) variables.push_back(absl::StrCat(name, "=", value));
  return variables;
}

std::vector<char*> NullTerminated(const std::vector<std::string>& strings) {
  std::vector<char*> pointers(strings.size() + 1);
  for (size_t i = 0; i < strings.size(); ++i) pointers[i] = const_cast<char*>(strings[i].c_str());
  return pointers;
}

pid_t Spawn(const std::vector<char*>& argv, const std::vector<char*>& environment,
            const std::array<int, 3>& streams) {
  const pid_t parent = getpid();
  const pid_t child = fork();
  if (child != 0) return child;

  // Another thread may have held a lock at the fork, so nothing below allocates.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(127);
  setpgid(0, 0);
  for (int number = 1; number < NSIG; ++number) signal(number, SIG_DFL);
  for (int fd = 0; fd < 3; ++fd) dup2(streams[fd], fd);
  closefrom(3);
  execvpe(argv[0], argv.data(), environment.data());
  _exit(127);
}

// Leaves the child a zombie, so that its id stays ours to signal.
siginfo_t AwaitChange(pid_t pid, int changes) {
  siginfo_t info{};
  while (waitid(P_PID, pid, &info, changes | WNOWAIT) != 0 && errno == EINTR) {
  }
  return info;
}

}  // namespace

Process::Process(const std::vector<std::string>& argv, const Environment& environment)
    : name_(argv.at(0)), out_(NewCapture()), err_(NewCapture()) {
  signal(SIGPIPE, SIG_IGN);
  std::array<int, 2> ends{};
  CheckErrno(pipe2(ends.data(), O_CLOEXEC), "pipe2");
  const Descriptor child_in(ends[0]);
  in_ = Descriptor(ends[1]);

  const std::vector<std::string> variables = ChildEnvironment(environment);
  std::promise<void> spawned;
  const std::future<void> done = spawned.get_future();
  parent_ = std::thread([&, spawned = std::move(spawned)]() mutable {
    pid_ = Spawn(NullTerminated(argv), NullTerminated(variables),
                 {child_in.get(), out_.get(), err_.get()});
    spawned.set_value();
    if (pid_ < 0) return;
    const siginfo_t info = AwaitChange(pid_, WEXITED);
    exit_code_ = info.si_code == CLD_EXITED ? info.si_status : 128 + info.si_status;
    exited_.Notify();
  });
  done.wait();
  if (pid_ < 0) {
    parent_.join();
    Fail("cannot fork " + name_);
  }
}

Process::~Process() {
  kill(pid_, SIGKILL);
  kill(-pid_, SIGKILL);
  parent_.join();
  waitpid(pid_, nullptr, 0);
}

std::string Process::out() const { return ReadCapture(out_); }
std::string Process::err() const { return ReadCapture(err_); }

void Process::AwaitOut(const std::string& text, absl::Duration timeout) const {
  Await(out_, text, timeout);
}

void Process::AwaitErr(const std::string& text, absl::Duration timeout) const {
  Await(err_, text, timeout);
}

void Process::Await(const Descriptor& file, const std::string& text, absl::Duration timeout) const {
  const auto printed = [&] { return absl::StrContains(ReadCapture(file), text); };
  if (!Eventually([&] { return !running() || printed(); }, timeout) || !printed()) {
    FailWithOutput(absl::StrCat("did not print \"", text, "\""));
  }
}

void Process::Write(const std::string& input) {
  if (write(in_.get(), input.data(), input.size()) < 0 && errno != EPIPE) {
    FailWithOutput("took no input");
  }
}

void Process::CloseInput() { in_ = Descriptor(); }

void Process::Signal(int signal) const { CheckErrno(kill(pid_, signal), "kill"); }

void Process::Kill() {
  Signal(SIGKILL);
  exited_.WaitForNotification();
}

void Process::Freeze() const {
  Signal(SIGSTOP);
  AwaitChange(pid_, WSTOPPED | WEXITED);
}

void Process::Thaw() const { Signal(SIGCONT); }

int Process::Wait(absl::Duration timeout) const {
  if (!exited_.WaitForNotificationWithTimeout(timeout)) FailWithOutput("did not exit");
  return exit_code_;
}

void Process::FailWithOutput(const std::string& problem) const {
  Fail(absl::StrCat(name_, " ", problem, running() ? "" : absl::StrCat("; exit code ", exit_code_),
                    "\n--- stdout\n", out(), "--- stderr\n", err()));
}

Finished RunCommand(const std::vector<std::string>& argv, const Environment& environment,
                    const std::string& input) {
  Process process(argv, environment);
  process.Write(input);
  process.CloseInput();
  const int exit_code = process.Wait();
  return {exit_code, process.out(), process.err()};
}

}  // namespace zkgate::test
