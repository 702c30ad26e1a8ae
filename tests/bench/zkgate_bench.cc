// Measures the gateway beside Curator on one ZooKeeper. docs/performance.md gives the method.

#include <algorithm>
#include <functional>
#include <iostream>
#include <map>

#include "absl/flags/flag.h"
#include "absl/flags/parse.h"
#include "absl/flags/usage.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "server/core/options.h"
#include "tests/bench/contestant.h"
#include "tests/bench/kill_notice.h"
#include "tests/bench/report.h"
#include "tests/support/gateway.h"
#include "tests/support/zookeeper.h"

ABSL_FLAG(bool, quick, false, "Fewer and shorter runs: about three minutes, not ten.");
ABSL_FLAG(bool, smoke, false, "Only show that every row works. The figures mean nothing.");
ABSL_FLAG(bool, json, false, "Print one JSON object, keyed by row.");
ABSL_FLAG(std::vector<std::string>, rows, {}, "Run only these rows, such as lock_single.");
ABSL_FLAG(int, zookeeper_nodes, 1, "The size of the ZooKeeper ensemble.");

namespace zkgate::bench {
namespace {

struct Effort {
  // A JVM needs far longer than the others to reach its speed. ZooKeeper's warms up with Curator's.
  absl::Duration jvm_warm_up;
  absl::Duration run_time;
  int runs = 0;
  int kills = 0;
};

Effort ChosenEffort() {
  if (absl::GetFlag(FLAGS_smoke)) return {absl::ZeroDuration(), absl::Milliseconds(200), 1, 1};
  if (absl::GetFlag(FLAGS_quick)) return {absl::Seconds(20), absl::Seconds(2), 3, 20};
  return {absl::Seconds(40), absl::Seconds(5), 7, 200};
}

// The servers and clients that all rows share, each with the settings that its users would have.
class Arena {
 public:
  Report RunLocks(const Workload& workload) {
    for (const auto& [name, contestant] : contestants_) {
      RunChecked(name, workload, name == "curator" ? effort_.jvm_warm_up : effort_.run_time / 2);
    }
    std::map<std::string, std::vector<Sample>> samples;
    std::vector<std::string> order;
    for (const auto& [name, contestant] : contestants_) order.push_back(name);
    for (int run = 0; run < effort_.runs; ++run) {
      for (const std::string& name : order) {
        samples[name].push_back(RunChecked(name, workload, effort_.run_time));
      }
      std::ranges::rotate(order, order.begin() + 1);
    }
    return LockRow(samples, "zkgate_client", {"curator"});
  }

  Report RunKills(absl::Duration (*time)(const std::string& gateway)) {
    std::vector<double> delays_ms(effort_.kills);
    for (double& delay : delays_ms) delay = absl::ToDoubleMilliseconds(time(gateway_.address()));
    return DelayRow(delays_ms);
  }

 private:
  using Contestants = std::map<std::string, std::unique_ptr<Contestant>>;

  Contestants NewContestants() const {
    Contestants all;
    all["curator"] = NewCurator(zookeeper_.address());
    all["zkgate_client_await"] = NewClientLibrary(gateway_.address(), Release::kAwaited);
    all["zkgate_client"] = NewClientLibrary(gateway_.address(), Release::kSent);
    all["zkgate_stubs"] = NewRawStubs(gateway_.address());
    return all;
  }

  Sample RunChecked(const std::string& name, const Workload& workload, absl::Duration duration) {
    Sample sample = contestants_.at(name)->Run(workload, duration);
    if (sample.violations > 0) {
      test::Fail(absl::StrCat(name, " broke exclusion ", sample.violations, " times"));
    }
    return sample;
  }

  const Effort effort_ = ChosenEffort();
  const core::Options defaults_;
  test::ZooKeeper zookeeper_{{.nodes = absl::GetFlag(FLAGS_zookeeper_nodes),
                              .tick = defaults_.zookeeper_tick,
                              .container_sweep = absl::Minutes(1),
                              .production = true}};
  test::Gateway gateway_{zookeeper_.address(),
                         {"--session_timeout=" + absl::FormatDuration(defaults_.session_timeout),
                          "--zookeeper_tick=" + absl::FormatDuration(defaults_.zookeeper_tick)}};
  Contestants contestants_ = NewContestants();
};

struct Row {
  std::string name;
  std::function<Report(Arena&)> run;
};

Row Locks(const Workload& workload) {
  return {workload.name, [workload](Arena& arena) { return arena.RunLocks(workload); }};
}

std::vector<Row> ChosenRows() {
  std::vector<Row> all = {
      Locks({.name = "lock_spread", .clients = 256, .locks = 256, .connections = 16}),
      Locks({.name = "lock_contended", .clients = 64, .locks = 1, .connections = 16}),
      Locks({.name = "lock_single", .clients = 1, .locks = 1, .connections = 1}),
      {"killed_holder", [](Arena& arena) { return arena.RunKills(TimeKilledHolder); }},
      {"killed_member", [](Arena& arena) { return arena.RunKills(TimeKilledMember); }},
  };
  std::vector<Row> chosen;
  for (const std::string& name : absl::GetFlag(FLAGS_rows)) {
    const auto row = std::ranges::find(all, name, &Row::name);
    if (row == all.end()) {
      const auto add_name = [](std::string* out, const Row& known) { *out += known.name; };
      test::Fail("--rows takes " + absl::StrJoin(all, ", ", add_name));
    }
    chosen.push_back(*row);
  }
  return chosen.empty() ? all : chosen;
}

void RunBenchmark() {
  const std::vector<Row> rows = ChosenRows();
  if (absl::GetFlag(FLAGS_zookeeper_nodes) < 1) test::Fail("--zookeeper_nodes must be at least 1");
  Arena arena;
  Report report;
  for (const Row& row : rows) {
    std::cerr << "measuring " << row.name << "\n";
    report[row.name] = row.run(arena);
  }
  std::cout << (absl::GetFlag(FLAGS_json) ? report.dump(2) + "\n" : Tables(report));
}

}  // namespace
}  // namespace zkgate::bench

int main(int argc, char** argv) {
  absl::SetProgramUsageMessage("measures the gateway beside Curator");
  try {
    if (absl::ParseCommandLine(argc, argv).size() > 1) zkgate::test::Fail("takes only flags");
    zkgate::bench::RunBenchmark();
  } catch (const std::exception& error) {
    std::cerr << "zkgate_bench: " << error.what() << "\n";
    return 1;
  }
}
