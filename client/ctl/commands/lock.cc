// `lock` and `elect`.

#include <unistd.h>

#include <array>
#include <climits>
#include <limits>

#include "absl/strings/str_cat.h"
#include "client/ctl/commands/commands.h"
#include "client/ctl/commands/holder.h"

namespace zkgate::ctl {
namespace {

std::string HostAndPid() {
  std::array<char, HOST_NAME_MAX + 1> host = {};
  gethostname(host.data(), HOST_NAME_MAX);
  return absl::StrCat(host.data(), ":", getpid());
}

class HoldingCommand : public Command {
 protected:
  void DeclareWait(Syntax& syntax) {
    syntax.Flag("--try", &try_, "Do not wait: exit 75 if it is taken");
    syntax.Option("--timeout", "DURATION", &request_.options.timeout,
                  "Wait this long, then exit 75 (default: for ever)");
    syntax.AtMostOne({"--try", "--timeout"});
    syntax.Option("--lease", "DURATION", &request_.options.lease,
                  "How long it outlives a silent zkgatectl (default: 10s)");
    syntax.command = &request_.command;
  }

  Outcome Hold(Context& context) {
    if (try_) request_.options.timeout = absl::ZeroDuration();
    request_.options.owner = owner_.value_or(HostAndPid());
    return HoldLock(context, request_);
  }

  HoldRequest request_;
  std::optional<std::string> owner_;

 private:
  bool try_ = false;
};

class LockCommand : public HoldingCommand {
 public:
  void Declare(Syntax& syntax) override {
    syntax.Argument("NAME", &request_.name, "The lock, or a ZooKeeper path");
    syntax.Flag("--read", &read_, "Share it with other readers");
    syntax.Flag("--write", &write_, "Exclude readers and writers");
    syntax.Option("--permits", "N", &permits_, "Be one of at most N holders");
    syntax.AtMostOne({"--read", "--write", "--permits"});
    DeclareWait(syntax);
    syntax.Option("--owner", "TEXT", &owner_, "What `locks` shows (default: HOST:PID)");
    syntax.details =
        "The command gets ZKGATE_FENCING_TOKEN and zkgatectl's signals, and its exit code\n"
        "is passed on. If the lock is about to be lost, the command is stopped first and\n"
        "the exit code is 76. With no command, the lock is held until Ctrl-C.\n\n"
        "  zkgatectl lock backup --timeout 1m -- ./backup.sh";
  }

  Outcome Run(Context& context) override {
    if (read_) request_.options.mode = v1::LOCK_MODE_READ;
    if (write_) request_.options.mode = v1::LOCK_MODE_WRITE;
    if (permits_) {
      if (*permits_ < 1 || *permits_ > std::numeric_limits<uint32_t>::max()) {
        return absl::InvalidArgumentError("--permits must be from 1 to 4294967295");
      }
      request_.options.mode = v1::LOCK_MODE_SEMAPHORE;
      request_.options.permits = *permits_;
    }
    return Hold(context);
  }

 private:
  bool read_ = false;
  bool write_ = false;
  std::optional<int64_t> permits_;
};

class ElectCommand : public HoldingCommand {
 public:
  void Declare(Syntax& syntax) override {
    syntax.Argument("NAME", &request_.name, "The election, or a ZooKeeper path");
    syntax.Argument("VALUE", &owner_, "What `leader` shows (default: HOST:PID)");
    DeclareWait(syntax);
    syntax.details =
        "An election is a lock, and the command is run as `lock` runs it. With no\n"
        "command, it leads until Ctrl-C.\n\n"
        "  zkgatectl elect scheduler 10.0.0.1:8080 -- ./scheduler";
  }

  Outcome Run(Context& context) override {
    request_.verb = "leading";
    return Hold(context);
  }
};

}  // namespace

void AddLockAndElect(Commands& commands) {
  commands.Add<LockCommand>(kLockGroup, "lock", "Hold a lock while a command runs");
  commands.Add<ElectCommand>(kLockGroup, "elect",
                             "Stand for election, and run a command as leader");
}

}  // namespace zkgate::ctl
