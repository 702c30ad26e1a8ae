#ifndef ZKGATE_SERVER_RUNTIME_FLAGS_H_
#define ZKGATE_SERVER_RUNTIME_FLAGS_H_

#include <string>
#include <variant>
#include <vector>

#include "absl/time/time.h"
#include "server/core/options.h"
#include "server/zookeeper/resolver.h"

namespace zkgate::runtime {

struct Config {
  core::Options core;
  std::vector<zookeeper::Server> zookeeper;
  std::string listen = "127.0.0.1:7181";
  absl::Duration keepalive = absl::Seconds(10);
};

// Reads the command line and the ZKGATE_* variables. After printing help, the version or an error
// that names the flag, it returns the exit code.
std::variant<Config, int> ParseFlags(int argc, const char* const* argv);

}  // namespace zkgate::runtime

#endif  // ZKGATE_SERVER_RUNTIME_FLAGS_H_
