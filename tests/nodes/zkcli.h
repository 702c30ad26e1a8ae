#ifndef ZKGATE_TESTS_NODES_ZKCLI_H_
#define ZKGATE_TESTS_NODES_ZKCLI_H_

#include <string>
#include <vector>

#include "tests/support/zookeeper.h"

namespace zkgate::test {

// What zkCli.sh runs. The script itself works only where its package is installed system-wide.
inline std::vector<std::string> ZkCli(const std::string& zookeeper) {
  return {"java",
          "-Xmx256m",
          "-Dfile.encoding=UTF-8",
          "-Dorg.slf4j.simpleLogger.defaultLogLevel=off",
          "-cp",
          ZooKeeperClassPath(),
          "org.apache.zookeeper.ZooKeeperMain",
          "-waitforconnection",
          "-server",
          zookeeper};
}

}  // namespace zkgate::test

#endif  // ZKGATE_TESTS_NODES_ZKCLI_H_
