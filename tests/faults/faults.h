#ifndef ZKGATE_TESTS_FAULTS_FAULTS_H_
#define ZKGATE_TESTS_FAULTS_FAULTS_H_

#include <functional>
#include <string>
#include <vector>

#include "tests/faults/cluster.h"

namespace zkgate::test {

// What a fault strikes. Only one fault at a time strikes one target. kHolder is the client that
// holds the mutex.
enum class Target { kLeader, kFollower, kGateway, kClient, kHolder, kGatewayLinks, kClientLinks };

// Ends a fault. False means not yet: call it again.
using Cure = std::function<bool()>;

struct Fault {
  std::string name;
  Target target;
  // `index` says which server, gateway or client.
  std::function<Cure(Cluster& cluster, int index)> inject;
  // The shortest that it may last, in leases.
  double leases = 0;
};

// Every kind of fault, once.
std::vector<Fault> AllFaults();

}  // namespace zkgate::test

#endif  // ZKGATE_TESTS_FAULTS_FAULTS_H_
