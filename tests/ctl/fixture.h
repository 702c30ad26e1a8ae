#ifndef ZKGATE_TESTS_CTL_FIXTURE_H_
#define ZKGATE_TESTS_CTL_FIXTURE_H_

#include <memory>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "nlohmann/json.hpp"
#include "tests/support/files.h"
#include "tests/support/gateway.h"
#include "tests/support/native_client.h"
#include "tests/support/process.h"

namespace zkgate::test {

using Words = std::vector<std::string>;

// A gateway on an empty chroot of the shared ZooKeeper, and ways to run zkgatectl against it.
class CtlTest : public testing::Test {
 protected:
  // ZKGATE_GATEWAY, a PATH that finds zkgatectl, and DIR, which is `folder_`.
  Environment environment() const;

  Finished Ctl(Words words, const std::string& input = "") const;
  std::unique_ptr<Process> StartCtl(Words words) const;
  // What it prints with --json. It must succeed.
  nlohmann::json CtlJson(Words words) const;

  // Starts a `lock` or an `elect` with no command, and returns once it holds, or waits.
  std::unique_ptr<Process> StartHolder(Words words) const;
  std::unique_ptr<Process> StartWaiter(Words words) const;

  // Its session outlasts any stall of a loaded machine, and covers the default lease.
  static Gateway NewGateway(const std::string& zookeeper);

  // HOST:PORT/CHROOT.
  const std::string zookeeper_ = NewChroot();
  const TempDir folder_;
  Gateway gateway_ = NewGateway(zookeeper_);
  NativeClient native_{zookeeper_};

 private:
  static std::string NewChroot();
};

// The complete lines of `text`, each parsed.
std::vector<nlohmann::json> JsonLines(const std::string& text);

// The state letter of a process, as ps shows it: 'T' is stopped. Zero if it is gone or a zombie.
char ProcessState(pid_t pid);

}  // namespace zkgate::test

#endif  // ZKGATE_TESTS_CTL_FIXTURE_H_
