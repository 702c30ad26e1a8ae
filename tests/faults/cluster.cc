#include "tests/faults/cluster.h"

#include <fstream>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "tests/faults/workload.h"
#include "tests/support/native_client.h"

namespace zkgate::test {
namespace {

// A server of ZooKeeper 3.8.0 that catches up from the leader's log, time after time, can end up
// with data that differs from the leader's.
constexpr char kSyncBySnapshot[] = "-Dzookeeper.forceSnapshotSync=true";

std::string AddressesOf(const Cluster::Links& links) {
  return absl::StrJoin(links, ",",
                       [](std::string* out, const Proxy& link) { *out += link.address(); });
}

std::string AnchorPath() { return absl::StrCat("/services/", kService, "/", kAnchor); }

}  // namespace

Cluster::Cluster(const Timing& timing, uint64_t seed, std::filesystem::path folder)
    : timing_(timing),
      folder_(std::move(folder)),
      mutex_(folder_ / kMutex),
      seeds_(seed),
      zookeeper_({.nodes = kServers, .tick = timing.tick, .jvm_flags = {kSyncBySnapshot}}) {
  SetAnchor(0);
  for (Links& links : gateway_links_) {
    for (int server = 0; server < kServers; ++server)
      links.emplace_back(zookeeper_.address(server));
    gateways_.emplace_back(AddressesOf(links), timing.GatewayFlags());
  }
  for (int client = 0; client < kClients; ++client) {
    for (int i = 0; i < kGateways; ++i) {
      client_links_[client].emplace_back(gateway((client + i) % kGateways).address());
    }
    StartClient(client);
  }
}

Cluster::~Cluster() {
  for (int i = 0; i < kServers; ++i) SaveLog("zookeeper", i, zookeeper_.process(i));
  for (int i = 0; i < kGateways; ++i) SaveLog("gateway", i, gateway(i).process());
  for (int i = 0; i < kClients; ++i) SaveLog("client", i, client(i));
}

std::optional<int> Cluster::MutexHolder() {
  const History& events = mutex_.Read();
  if (events.empty()) return std::nullopt;
  const Event& last = events.back();
  const bool working = last.kind == Event::Kind::kRead || last.kind == Event::Kind::kPromised;
  return working ? std::optional(last.client) : std::nullopt;
}

void Cluster::StartServer(int index) {
  SaveLog("zookeeper", index, zookeeper_.process(index));
  zookeeper_.Start(index);
}

void Cluster::StartGateway(int index) {
  SaveLog("gateway", index, gateway(index).process());
  gateway(index).Start();
}

void Cluster::StartClient(int index) {
  if (clients_[index]) SaveLog("client", index, client(index));
  clients_[index].emplace(std::vector<std::string>{
      ProgramPath("fault_client"), "--gateways=" + AddressesOf(client_links_[index]),
      "--folder=" + folder_.string(), absl::StrCat("--client=", index),
      "--lease=" + absl::FormatDuration(timing_.lease), absl::StrCat("--seed=", seeds_())});
}

void Cluster::SetAnchor(int64_t number) {
  // On a busy machine the ensemble can lose its leader unprompted.
  for (const absl::Time deadline = Now() + kPatience;;) {
    try {
      NativeClient native(zookeeper_.address());
      if (!native.Exists(AnchorPath())) native.Create(AnchorPath(), "0");
      return native.Set(AnchorPath(), std::to_string(number));
    } catch (const std::runtime_error&) {
      if (Now() > deadline) throw;
    }
  }
}

std::set<std::string> Cluster::Nodes() {
  NativeClient native(zookeeper_.address());
  std::set<std::string> nodes;
  const auto add = [&](const std::string& directory) {
    for (const std::string& child : native.Children(directory)) {
      nodes.insert(absl::StrCat(directory, "/", child));
    }
  };
  for (const char* lock : kLocks) add(absl::StrCat("/locks/", lock));
  add(absl::StrCat("/services/", kService));
  nodes.erase(AnchorPath());
  return nodes;
}

void Cluster::SaveLog(const std::string& role, int index, const Process& process) const {
  std::ofstream(folder_ / absl::StrCat(role, "-", index, ".log"), std::ios::app) << process.err();
}

}  // namespace zkgate::test
