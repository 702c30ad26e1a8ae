// ZooKeeper's traffic as lines of a trace.

#ifndef ZKGATE_TESTS_SIM_ZOOKEEPER_SHOW_H_
#define ZKGATE_TESTS_SIM_ZOOKEEPER_SHOW_H_

#include <string>

#include "server/core/zookeeper_port.h"
#include "tests/sim/zookeeper/data_tree.h"

namespace zkgate::sim {

std::string Show(core::ZkCode code);
std::string Show(core::WatchEvent event);
std::string Show(const core::ZkRequest& request);
std::string Show(const core::ZkReply& reply);
std::string Show(const Transaction& transaction);

}  // namespace zkgate::sim

#endif  // ZKGATE_TESTS_SIM_ZOOKEEPER_SHOW_H_
