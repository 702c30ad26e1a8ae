#include "tests/faults/faults.h"

#include <csignal>

#include "absl/strings/str_cat.h"

namespace zkgate::test {
namespace {

using enum Proxy::Direction;

Cure AtOnce(std::function<void()> cure) {
  return [cure = std::move(cure)] {
    cure();
    return true;
  };
}

Cure FreezeProcess(const Process& process) {
  process.Freeze();
  return AtOnce([&] { process.Thaw(); });
}

Cure KillServer(Cluster& cluster, int index) {
  cluster.zookeeper().Kill(index);
  return AtOnce([&cluster, index] { cluster.StartServer(index); });
}

Cure FreezeServer(Cluster& cluster, int index) {
  return FreezeProcess(cluster.zookeeper().process(index));
}

Cure KillGateway(Cluster& cluster, int index) {
  cluster.gateway(index).Kill();
  return AtOnce([&cluster, index] { cluster.StartGateway(index); });
}

Cure FreezeGateway(Cluster& cluster, int index) {
  return FreezeProcess(cluster.gateway(index).process());
}

Cure StopGateway(Cluster& cluster, int index) {
  const Process& process = cluster.gateway(index).process();
  process.Signal(SIGTERM);
  const absl::Time deadline = Now() + cluster.timing().session_timeout + kPatience;
  return [&cluster, &process, index, deadline] {
    if (process.running() && Now() < deadline) return false;
    if (process.running()) Fail(absl::StrCat("gateway ", index, " did not exit after SIGTERM"));
    if (process.Wait() != 0) Fail(absl::StrCat("gateway ", index, " exited with ", process.Wait()));
    cluster.StartGateway(index);
    return true;
  };
}

Cure KillClient(Cluster& cluster, int index) {
  cluster.client(index).Kill();
  return AtOnce([&cluster, index] { cluster.StartClient(index); });
}

Cure FreezeClient(Cluster& cluster, int index) { return FreezeProcess(cluster.client(index)); }

// Adds the ways to cut a process off, from all of its peers and from all but one.
void AddCuts(const std::string& path, Target target, Cluster::Links& (Cluster::*links_of)(int),
             std::vector<Fault>& faults) {
  const auto add = [&](const std::string& name, int spared,
                       const std::function<void(Proxy&)>& cut) {
    faults.push_back({absl::StrCat(path, ": ", name), target, [=](Cluster& cluster, int index) {
                        Cluster::Links& links = (cluster.*links_of)(index);
                        std::for_each(links.begin(), links.end() - spared, cut);
                        return AtOnce([&links] { std::ranges::for_each(links, &Proxy::Heal); });
                      }});
  };
  add("cut both ways", 0, [](Proxy& link) { link.BlackHole(kBoth); });
  add("cut two of three", 1, [](Proxy& link) { link.BlackHole(kBoth); });
  add("cut requests", 0, [](Proxy& link) { link.BlackHole(kRequests); });
  add("cut replies", 0, [](Proxy& link) { link.BlackHole(kReplies); });
  add("lose replies", 0, &Proxy::DropReplies);
  add("reset", 0, &Proxy::Reset);
}

}  // namespace

std::vector<Fault> AllFaults() {
  std::vector<Fault> faults = {
      {"kill leader", Target::kLeader, KillServer},
      {"freeze leader", Target::kLeader, FreezeServer},
      {"kill follower", Target::kFollower, KillServer},
      {"freeze follower", Target::kFollower, FreezeServer},
      {"kill gateway", Target::kGateway, KillGateway},
      {"freeze gateway", Target::kGateway, FreezeGateway},
      {"SIGTERM gateway", Target::kGateway, StopGateway},
      {"kill client", Target::kClient, KillClient},
      {"freeze client", Target::kClient, FreezeClient},
      {"kill holder", Target::kHolder, KillClient},
      {"freeze holder past its lease", Target::kHolder, FreezeClient, 1.5},
  };
  AddCuts("gateway to ZooKeeper", Target::kGatewayLinks, &Cluster::gateway_links, faults);
  AddCuts("client to gateways", Target::kClientLinks, &Cluster::client_links, faults);
  return faults;
}

}  // namespace zkgate::test
