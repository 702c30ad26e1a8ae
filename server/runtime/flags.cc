#include "server/runtime/flags.h"

#include <CLI/CLI.hpp>
#include <functional>
#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "server/core/base/paths.h"
#include "server/core/base/status.h"

namespace zkgate::runtime {
namespace {

constexpr int kUsageError = 2;
constexpr int kZooKeeperPort = 2181;

class Flags {
 public:
  explicit Flags(CLI::App& app) : app_(app) {}

  void Group(const std::string& title) { app_.option_defaults()->group(title); }

  // `read` returns what is wrong with the value, or nothing.
  CLI::Option* Add(const std::string& name, const std::string& type, const std::string& initial,
                   const std::string& help,
                   const std::function<std::string(absl::string_view)>& read) {
    const auto take = [name, read](const std::string& value) {
      const std::string problem = read(absl::StripAsciiWhitespace(value));
      if (!problem.empty()) throw CLI::ValidationError("--" + name, problem);
    };
    take(initial);
    return app_.add_option_function<std::string>("--" + name, take, help)
        ->envname("ZKGATE_" + absl::AsciiStrToUpper(name))
        ->multi_option_policy(CLI::MultiOptionPolicy::TakeLast)
        ->type_name(type)
        ->default_str(initial);
  }

  void Duration(const std::string& name, absl::Duration& value, absl::Duration least,
                absl::Duration most, const std::string& help) {
    Add(name, "DURATION", absl::FormatDuration(value), help, [=, &value](absl::string_view text) {
      return absl::ParseDuration(absl::AsciiStrToLower(text), &value) && least <= value &&
                     value <= most
                 ? ""
                 : absl::StrCat(core::Quote(text), " must be a duration with a unit, from ",
                                absl::FormatDuration(least), " to ", absl::FormatDuration(most));
    });
  }

  void Count(const std::string& name, size_t& value, size_t most, const std::string& help) {
    Add(name, "N", absl::StrCat(value), help, [=, &value](absl::string_view text) {
      return absl::SimpleAtoi(text, &value) && value >= 1 && value <= most
                 ? ""
                 : absl::StrCat(core::Quote(text), " must be a whole number from 1 to ", most);
    });
  }

  void Path(const std::string& name, std::string& value, const std::string& help) {
    Add(name, "PATH", std::string(value), help,
        [&value](absl::string_view text) { return ReadPath(text, value); });
  }

  static std::string ReadPath(absl::string_view text, std::string& path) {
    if (text.size() > 1) absl::ConsumeSuffix(&text, "/");
    path = std::string(text);
    if (path.size() > 1024) return "the path must be at most 1024 bytes";
    return std::string(core::CheckPath("the path", path).message());
  }

 private:
  CLI::App& app_;
};

// "HOST:PORT" or "[IPV6]:PORT". Without a port, `server` keeps its own.
std::string ReadServer(absl::string_view text, zookeeper::Server& server) {
  absl::string_view host = text;
  bool valid = true;
  if (const size_t colon = text.rfind(':'); colon != text.npos && !absl::EndsWith(text, "]")) {
    host = text.substr(0, colon);
    valid = absl::SimpleAtoi(text.substr(colon + 1), &server.port);
  }
  const bool bracketed = absl::ConsumePrefix(&host, "[") && absl::ConsumeSuffix(&host, "]");
  server.host = std::string(host);
  valid &= !host.empty() && host.find_first_of(bracketed ? " /" : " /:") == host.npos &&
           server.port >= 0 && server.port <= 65535;
  return valid ? "" : absl::StrCat(core::Quote(text), " must be HOST:PORT or [IPV6]:PORT");
}

std::string ReadEnsemble(absl::string_view text, Config& config) {
  if (absl::StrContains(text, "://")) return "must be HOST:PORT[,...][/CHROOT], with no scheme";
  const size_t slash = std::min(text.find('/'), text.size());
  config.core.chroot.clear();
  if (slash + 1 < text.size()) {
    std::string problem = Flags::ReadPath(text.substr(slash), config.core.chroot);
    if (!problem.empty()) return problem;
  }
  config.zookeeper.clear();
  for (const auto part : absl::StrSplit(text.substr(0, slash), ',', absl::SkipWhitespace())) {
    zookeeper::Server& server = config.zookeeper.emplace_back();
    server.port = kZooKeeperPort;
    std::string problem = ReadServer(absl::StripAsciiWhitespace(part), server);
    if (!problem.empty()) return problem;
  }
  return config.zookeeper.empty() ? "must name at least one HOST:PORT" : "";
}

std::string ReadDialects(absl::string_view text, core::Dialects& dialects) {
  const std::map<std::string, core::Dialect> known = {{"curator", core::Dialect::kCurator},
                                                      {"latch", core::Dialect::kLatch},
                                                      {"discovery", core::Dialect::kDiscovery},
                                                      {"kazoo", core::Dialect::kKazoo},
                                                      {"plain", core::Dialect::kPlain}};
  for (const absl::string_view rule : absl::StrSplit(text, ',', absl::SkipWhitespace())) {
    const size_t equals = rule.rfind('=');
    const auto dialect =
        known.find(absl::AsciiStrToLower(absl::StripAsciiWhitespace(rule.substr(equals + 1))));
    if (equals == rule.npos || dialect == known.end()) {
      return absl::StrCat(
          core::Quote(rule),
          " must be PREFIX=NAME, where NAME is curator, latch, discovery, kazoo or plain");
    }
    std::string prefix;
    std::string problem =
        Flags::ReadPath(absl::StripAsciiWhitespace(rule.substr(0, equals)), prefix);
    if (!problem.empty()) return problem;
    if (dialects.emplace(prefix, dialect->second).first->second != dialect->second) {
      return absl::StrCat(core::Quote(prefix), " has two dialects");
    }
  }
  return "";
}

void AddSettings(Flags& flags, Config& config) {
  core::Options& core = config.core;
  const absl::Duration least = absl::Milliseconds(10);
  flags.Group("Addresses");
  flags.Add("zookeeper", "HOST:PORT[,...][/CHROOT]", "127.0.0.1:2181", "The ZooKeeper ensemble",
            [&config](absl::string_view text) { return ReadEnsemble(text, config); });
  flags.Add("listen", "HOST:PORT", std::string(config.listen),
            "Where to serve gRPC; port 0 picks a free one", [&config](absl::string_view text) {
              config.listen = std::string(text);
              zookeeper::Server server{.host = "", .port = -1};
              return ReadServer(text, server);
            });
  flags.Path("lock_root", core.lock_root, "Where lock names that are not paths live");
  flags.Path("service_root", core.service_root, "Where service names that are not paths live");
  flags.Path("gateway_root", core.gateway_root, "Where gateways keep a node for each session");

  flags
      .Add("dialect", "PREFIX=NAME[,...]", "",
           "Whose node names to write under a path: curator (the default), latch, discovery, kazoo "
           "or plain",
           [&core](absl::string_view text) { return ReadDialects(text, core.dialect); })
      ->multi_option_policy(CLI::MultiOptionPolicy::Join)
      ->delimiter(',');

  flags.Group("Timing");
  flags.Duration("session_timeout", core.session_timeout, absl::Milliseconds(100), absl::Hours(1),
                 "The ZooKeeper session timeout to ask for; it caps leases");
  flags.Duration("zookeeper_tick", core.zookeeper_tick, least, absl::Minutes(1),
                 "The ensemble's tickTime; never set it lower than that");
  flags.Duration("keepalive", config.keepalive, absl::Milliseconds(100), absl::Hours(2),
                 "How often clients are pinged, and how long they have to answer");
  flags.Duration("heartbeat", core.heartbeat, least, absl::Seconds(20),
                 "How often a quiet stream repeats its state");
  flags.Duration("drain_timeout", core.drain_timeout, absl::ZeroDuration(), absl::Hours(1),
                 "How long clients have to move after SIGTERM");
}

// The ceilings keep every request, and a session's close, within what ZooKeeper survives.
void AddLimits(Flags& flags, core::Options& core) {
  constexpr size_t kMany = 100'000'000;
  flags.Group("Limits");
  flags.Count("max_streams", core.max_streams, kMany, "Calls open at once");
  flags.Count("max_streams_per_connection", core.max_streams_per_connection, kMany,
              "The same, on one connection");
  flags.Count("max_path_bytes_per_connection", core.max_path_bytes_per_connection, size_t{1} << 30,
              "Bytes of the sessions' paths that one connection may use");
  flags.Count("max_buffered_bytes_per_connection", core.max_buffered_bytes_per_connection,
              size_t{1} << 40, "Bytes of large messages held for one connection");
  flags.Count("max_sessions", core.max_sessions, 1000, "ZooKeeper sessions for claims and members");
  flags.Count("max_session_bytes", core.max_session_bytes, size_t{768} << 10,
              "Bytes of ephemeral and watched paths on one session");
  flags.Count("max_name_bytes", core.max_name_bytes, 4096, "Bytes in a name, as a path");
  flags.Count("max_payload_bytes", core.max_payload_bytes, size_t{512} << 10,
              "Bytes in a claim's owner, or in a member as JSON");
  flags.Count("max_node_bytes", core.max_node_bytes, 1'000'000,
              "Bytes in a node or a transaction written through Nodes");
  flags.Count("max_children", core.max_children, kMany,
              "Claims on a lock, or members in a service");
  flags.Count("max_in_flight", core.max_in_flight, 1024,
              "Reads, and writes, that one session has on the wire");
}

}  // namespace

std::variant<Config, int> ParseFlags(int argc, const char* const* argv) {
  CLI::App app("A gRPC gateway for locks, membership and nodes on Apache ZooKeeper.", "zkgate");
  app.set_version_flag("--version", "zkgate " ZKGATE_VERSION);
  Config config;
  Flags flags(app);
  AddSettings(flags, config);
  AddLimits(flags, config.core);
  try {
    app.parse(argc, argv);
    const core::Options& core = config.core;
    if (core::IsWithin(core.lock_root, core.gateway_root) ||
        core::IsWithin(core.service_root, core.gateway_root)) {
      throw CLI::ValidationError("--gateway_root", "must not contain the lock or service root");
    }
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kUsageError;
  }
  return config;
}

}  // namespace zkgate::runtime
