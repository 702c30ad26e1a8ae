#include "tests/faults/storm.h"

#include <algorithm>
#include <iostream>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/time/clock.h"

namespace zkgate::test {
namespace {

// With more at once the clients would get little done, and there would be little to check.
constexpr size_t kMostAtOnce = 3;

bool IsServer(Target target) { return target == Target::kLeader || target == Target::kFollower; }

bool IsClient(Target target) { return target == Target::kClient || target == Target::kHolder; }

int CountOf(Target target) {
  if (IsServer(target)) return Cluster::kServers;
  const bool of_client = IsClient(target) || target == Target::kClientLinks;
  return of_client ? Cluster::kClients : Cluster::kGateways;
}

}  // namespace

void Storm::Round() {
  std::vector<Fault> faults = AllFaults();
  std::shuffle(faults.begin(), faults.end(), random_);
  for (const Fault& fault : faults) {
    const absl::Time due =
        Now() + cluster_.timing().lease * std::uniform_real_distribution(0.0, 0.7)(random_);
    const absl::Duration length = std::max(DrawLength(), fault.leases * cluster_.timing().lease);
    const int start = static_cast<int>(random_() % CountOf(fault.target));
    std::optional<int> index;
    CureUntil([&] {
      if (Now() >= due && active_.size() < kMostAtOnce) index = Choose(fault.target, start);
      return index.has_value();
    });
    std::cout << absl::StrFormat("%d %s (%d) for %.1f s", absl::ToUnixMicros(Now()), fault.name,
                                 *index, absl::ToDoubleSeconds(length))
              << std::endl;
    active_.push_back({fault.target, *index, Now() + length, fault.inject(cluster_, *index)});
    ++counts_[fault.name];
    ++total_;
  }
  CureUntil([&] { return active_.empty(); });
}

// A blip, or about a lease, or about a session: the last two are where the races are.
absl::Duration Storm::DrawLength() {
  const Timing& timing = cluster_.timing();
  const std::array scales = {timing.lease / 5, timing.lease, timing.session_timeout};
  const absl::Duration scale = scales[std::discrete_distribution({2, 2, 1})(random_)];
  return scale * std::uniform_real_distribution(0.6, 1.4)(random_);
}

std::optional<int> Storm::Choose(Target target, int start) {
  const std::optional<int> leader = IsServer(target) ? LeaderOfWholeEnsemble() : std::nullopt;
  const auto fits = [&](int index) {
    if (IsServer(target)) return leader && (index == leader) == (target == Target::kLeader);
    return target != Target::kHolder || index == cluster_.MutexHolder();
  };
  for (int i = 0; i < CountOf(target); ++i) {
    const int index = (start + i) % CountOf(target);
    if (!Struck(target, index) && fits(index)) return index;
  }
  return std::nullopt;
}

// A server is struck only once the last has rejoined. If a second fails meanwhile, the servers of
// ZooKeeper 3.8.0 can come back with different data, and no client of theirs can be safe then.
std::optional<int> Storm::LeaderOfWholeEnsemble() {
  std::optional<int> leader;
  for (int i = 0; i < Cluster::kServers; ++i) {
    if (Struck(Target::kLeader, i)) return std::nullopt;
    const std::string status = cluster_.zookeeper().Command("srvr", i);
    if (!absl::StrContains(status, "Mode: ")) return std::nullopt;
    if (absl::StrContains(status, "Mode: leader")) leader = i;
  }
  return leader;
}

bool Storm::Struck(Target target, int index) const {
  return std::ranges::any_of(active_, [&](const Active& fault) {
    return fault.index == index &&
           (fault.target == target || (IsServer(fault.target) && IsServer(target)) ||
            (IsClient(fault.target) && IsClient(target)));
  });
}

void Storm::CureUntil(absl::FunctionRef<bool()> condition) {
  const absl::Time deadline = Now() + 3 * cluster_.timing().session_timeout + 2 * kPatience;
  for (CheckProcesses(); !condition(); CheckProcesses()) {
    if (Now() > deadline)
      Fail("nothing is left to strike: the ensemble or the mutex did not recover");
    active_.remove_if([](const Active& fault) { return Now() >= fault.until && fault.cure(); });
    absl::SleepFor(absl::Milliseconds(20));
  }
}

void Storm::CheckProcesses() {
  const auto check = [&](Target target, int index, const Process& process, const char* role) {
    if (Struck(target, index) || process.running()) return;
    Fail(absl::StrCat(role, " ", index, " exited with ", process.Wait(), ":\n", process.err()));
  };
  for (int i = 0; i < Cluster::kServers; ++i) {
    check(Target::kLeader, i, cluster_.zookeeper().process(i), "ZooKeeper server");
    if (absl::StrContains(cluster_.zookeeper().process(i).err(), "Digests are not matching")) {
      Fail(absl::StrCat("ZooKeeper itself failed: the data of server ", i, " is not its leader's"));
    }
  }
  for (int i = 0; i < Cluster::kGateways; ++i) {
    check(Target::kGateway, i, cluster_.gateway(i).process(), "gateway");
  }
  for (int i = 0; i < Cluster::kClients; ++i)
    check(Target::kClient, i, cluster_.client(i), "client");
}

}  // namespace zkgate::test
