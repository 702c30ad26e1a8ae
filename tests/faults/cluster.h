#ifndef ZKGATE_TESTS_FAULTS_CLUSTER_H_
#define ZKGATE_TESTS_FAULTS_CLUSTER_H_

#include <array>
#include <deque>
#include <filesystem>
#include <optional>
#include <random>
#include <set>
#include <string>

#include "tests/faults/history.h"
#include "tests/faults/timing.h"
#include "tests/support/gateway.h"
#include "tests/support/proxy.h"
#include "tests/support/zookeeper.h"

namespace zkgate::test {

// Three ZooKeeper servers, three gateways and some fault_client processes. Each gateway has a link
// of its own to each server, and each client to each gateway.
class Cluster {
 public:
  static constexpr int kServers = 3;
  static constexpr int kGateways = 3;
  static constexpr int kClients = 5;
  using Links = std::deque<Proxy>;

  // The clients' histories, and the log of each process that ends, go in `folder`.
  Cluster(const Timing& timing, uint64_t seed, std::filesystem::path folder);
  ~Cluster();

  const Timing& timing() const { return timing_; }
  ZooKeeper& zookeeper() { return zookeeper_; }
  Gateway& gateway(int index) { return gateways_.at(index); }
  Process& client(int index) { return clients_.at(index).value(); }
  Links& gateway_links(int gateway) { return gateway_links_.at(gateway); }
  Links& client_links(int client) { return client_links_.at(client); }

  // The client that was last granted the mutex, unless it has let go.
  std::optional<int> MutexHolder();

  void StartServer(int index);
  void StartGateway(int index);
  void StartClient(int index);

  // Sets the anchor's data, making the node if need be.
  void SetAnchor(int64_t number);
  // The paths of all claims and members but the anchor.
  std::set<std::string> Nodes();

 private:
  void SaveLog(const std::string& role, int index, const Process& process) const;

  const Timing timing_;
  const std::filesystem::path folder_;
  HistoryFile mutex_;
  std::mt19937_64 seeds_;
  ZooKeeper zookeeper_;
  std::array<Links, kGateways> gateway_links_;
  std::deque<Gateway> gateways_;
  std::array<Links, kClients> client_links_;
  std::array<std::optional<Process>, kClients> clients_;
};

}  // namespace zkgate::test

#endif  // ZKGATE_TESTS_FAULTS_CLUSTER_H_
