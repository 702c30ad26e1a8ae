// `register`.

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "client/ctl/commands/commands.h"
#include "client/ctl/commands/registrant.h"
#include "client/ctl/frame/endpoint.h"

namespace zkgate::ctl {
namespace {

class RegisterCommand : public Command {
 public:
  void Declare(Syntax& syntax) override {
    syntax.Argument("SERVICE", &request_.service, "The service, or a ZooKeeper path");
    syntax.Argument("HOST:PORT", &address_, "Where others reach the member");
    syntax.Option("--id", "ID", request_.member.mutable_id(),
                  "Replaces any member with this id (default: a new id)");
    syntax.Repeated("--metadata", "KEY=VALUE", &metadata_, "May be given many times");
    syntax.Option("--lease", "DURATION", &request_.lease,
                  "How long it outlives a silent zkgatectl (default: 10s)");
    syntax.Option("--drain", "DURATION", &request_.drain,
                  "How long it drains before it stops (default: 1s)");
    syntax.Option("--check", "CHECK", &check_, "Drain while this fails: tcp, http, grpc or a URL");
    syntax.Option("--check_interval", "DURATION", &request_.health.interval,
                  "The pause between checks (default: 1s)");
    syntax.Option("--check_timeout", "DURATION", &request_.health.timeout,
                  "A slower check has failed (default: 2s)");
    syntax.Option("--check_failures", "N", &request_.health.failures,
                  "Failures in a row that drain it (default: 2)");
    syntax.command = &request_.command;
    syntax.details =
        "The member stays while the command runs, or with no command until Ctrl-C. A URL\n"
        "with no host checks the member's own address.\n\n"
        "  zkgatectl register web 10.0.0.1:8080 --check http:///healthz -- ./server";
  }

  Outcome Run(Context& context) override {
    const absl::StatusOr<Endpoint> endpoint = Endpoint::Parse(address_);
    if (!endpoint.ok()) return endpoint.status();
    request_.member.set_address(endpoint->host);
    request_.member.set_port(endpoint->port);
    absl::Status status = ReadMetadata();
    status.Update(ReadCheck(*endpoint));
    if (!status.ok()) return status;
    return KeepRegistered(context, request_);
  }

 private:
  absl::Status ReadMetadata() {
    for (const absl::string_view entry : metadata_) {
      const size_t equals = entry.find('=');
      const std::string key(absl::StripAsciiWhitespace(entry.substr(0, equals)));
      if (equals == absl::string_view::npos || key.empty()) {
        return absl::InvalidArgumentError(
            absl::StrCat("--metadata: \"", entry, "\" is not KEY=VALUE"));
      }
      const std::string value(entry.substr(equals + 1));
      if (!request_.member.mutable_metadata()->insert({key, value}).second) {
        return absl::InvalidArgumentError(absl::StrCat("--metadata: ", key, " is given twice"));
      }
    }
    return absl::OkStatus();
  }

  absl::Status ReadCheck(const Endpoint& member) {
    for (const auto& [flag, duration] : {std::pair("--check_interval", request_.health.interval),
                                         std::pair("--check_timeout", request_.health.timeout)}) {
      if (duration < absl::Milliseconds(10) || duration > absl::Hours(24)) {
        return absl::InvalidArgumentError(absl::StrCat(flag, " must be from 10ms to 24h"));
      }
    }
    if (request_.health.failures < 1) {
      return absl::InvalidArgumentError("--check_failures must be at least 1");
    }
    if (!check_) return absl::OkStatus();
    absl::StatusOr<Probe> probe = ParseProbe(*check_, member);
    if (!probe.ok()) {
      return absl::InvalidArgumentError(absl::StrCat("--check: ", probe.status().message()));
    }
    request_.probe = *std::move(probe);
    return absl::OkStatus();
  }

  MembershipRequest request_;
  std::string address_;
  std::vector<std::string> metadata_;
  std::optional<std::string> check_;
};

}  // namespace

void AddRegister(Commands& commands) {
  commands.Add<RegisterCommand>(kServiceGroup, "register", "Be a member of a service");
}

}  // namespace zkgate::ctl
