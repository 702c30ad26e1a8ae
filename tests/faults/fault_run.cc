// Runs clients against real gateways and a real ensemble through rounds of faults, and checks what
// they recorded. A calm follows each round, in which every client must get every lock and every
// node that the round left must go.

#include <algorithm>
#include <iostream>

#include "absl/flags/flag.h"
#include "absl/flags/parse.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/time/clock.h"
#include "gtest/gtest.h"
#include "tests/faults/checkers.h"
#include "tests/faults/storm.h"
#include "tests/faults/workload.h"

ABSL_FLAG(absl::Duration, duration, absl::ZeroDuration(),
          "Starts new rounds for this long; there is always one");
ABSL_FLAG(uint64_t, seed, 1, "Of the faults and of the clients' choices");

namespace zkgate::test {
namespace {

using enum Event::Kind;

void Add(const std::string& name, const Violations& found, Violations& all) {
  for (const std::string& violation : found) all.push_back(absl::StrCat(name, ": ", violation));
}

class FaultRun {
 public:
  FaultRun(const Timing& timing, uint64_t seed, const std::filesystem::path& folder)
      : cluster_(timing, seed, folder), storm_(cluster_, seed), service_(folder / kService) {
    for (const char* lock : kLocks) locks_.try_emplace(lock, folder / lock);
  }

  void Run(absl::Duration duration) {
    Calm();
    const absl::Time start = Now();
    do {
      storm_.Round();
      Calm();
    } while (Now() < start + duration);

    for (int i = 0; i < Cluster::kClients; ++i) cluster_.client(i).CloseInput();
    for (int i = 0; i < Cluster::kClients; ++i) cluster_.client(i).AwaitOut("stopped");
    Await([&] {
      const std::set<std::string> nodes = cluster_.Nodes();
      Violations open = CheckOrphans(nodes, nodes);
      Add(kService, WatchersBehind(/*only_anchor=*/true), open);
      return open;
    });
    PrintCounts(Now() - start);
  }

 private:
  void Calm() {
    const absl::Time start = Now();
    for (int i = 0; i < Cluster::kServers; ++i) cluster_.zookeeper().AwaitServing(i);
    cluster_.SetAnchor(++anchor_);
    const std::set<std::string> nodes = cluster_.Nodes();
    Await([&] {
      Violations open = CheckOrphans(nodes, cluster_.Nodes());
      for (auto& [name, file] : locks_) {
        Add(name, CheckProgress(file.Read(), kGranted, Cluster::kClients, start), open);
      }
      Add(kService, CheckProgress(service_.Read(), kJoined, Cluster::kClients, start), open);
      Add(kService, WatchersBehind(/*only_anchor=*/false), open);
      return open;
    });
    calms_.emplace_back(start, Now());
    std::cout << absl::StrFormat("%d all is well after %.1f s of calm", absl::ToUnixMicros(Now()),
                                 absl::ToDoubleSeconds(Now() - start))
              << std::endl;
  }

  // Waits until nothing is open, and then checks the histories so far.
  void Await(absl::FunctionRef<Violations()> open) {
    const Timing& timing = cluster_.timing();
    const absl::Time deadline = Now() + 2 * timing.session_timeout + 5 * timing.lease + kPatience;
    Violations violations = open();
    for (; !violations.empty() && Now() < deadline; violations = open()) {
      storm_.CheckProcesses();
      absl::SleepFor(timing.lease / 10);
    }
    for (auto& [name, file] : locks_) {
      for (const auto check : {CheckExclusion, CheckTokens, CheckCounter}) {
        Add(name, check(file.Read()), violations);
      }
    }
    Add(kService, CheckViews(service_.Read()), violations);
    if (!violations.empty()) Fail(absl::StrJoin(violations, "\n"));
  }

  Violations WatchersBehind(bool only_anchor) {
    std::array<Event, Cluster::kClients> newest;
    for (const Event& event : service_.Read()) {
      if (event.kind == kListed) newest.at(event.client) = event;
    }
    Violations behind;
    for (const Event& list : newest) {
      if (list.value != anchor_ || (only_anchor && list.members != 1)) {
        behind.push_back("watcher behind: " + ToString(list));
      }
    }
    return behind;
  }

  void PrintCounts(absl::Duration elapsed) {
    std::cout << absl::StrFormat("\n%d faults in %.0f s\n", storm_.total(),
                                 absl::ToDoubleSeconds(elapsed));
    for (const auto& [name, count] : storm_.counts()) {
      std::cout << absl::StrFormat("%6d %s\n", count, name);
    }
    std::cout << "\nlock        grants  under faults  lost  updates  updates fenced off\n";
    for (auto& [name, file] : locks_) PrintLock(name, file.Read());
    std::cout << absl::StrFormat("\n%d joins, and %d lists seen by watchers\n",
                                 std::ranges::count(service_.Read(), kJoined, &Event::kind),
                                 std::ranges::count(service_.Read(), kListed, &Event::kind));
  }

  void PrintLock(const std::string& name, const History& history) const {
    FencedCounter counter;
    int fenced_off = 0;
    int under_faults = 0;
    for (const Event& event : history) {
      fenced_off += !counter.Apply(event) && event.kind == kWrote;
      for (size_t i = 1; i < calms_.size() && event.kind == kGranted; ++i) {
        under_faults += event.at > calms_[i - 1].second && event.at < calms_[i].first;
      }
    }
    std::cout << absl::StrFormat("%-10s %7d %13d %5d %8d %19d\n", name,
                                 std::ranges::count(history, kGranted, &Event::kind), under_faults,
                                 std::ranges::count(history, kLost, &Event::kind), counter.value(),
                                 fenced_off);
  }

  Cluster cluster_;
  Storm storm_;
  std::map<std::string, HistoryFile> locks_;
  HistoryFile service_;
  int64_t anchor_ = 0;
  std::vector<std::pair<absl::Time, absl::Time>> calms_;
};

int RunFaults() {
  const TempDir folder;
  const uint64_t seed = absl::GetFlag(FLAGS_seed);
  try {
    FaultRun(Timing::FromFlags(), seed, folder.path()).Run(absl::GetFlag(FLAGS_duration));
    if (testing::Test::HasFailure()) Fail("a gateway crashed");
  } catch (const std::exception& failure) {
    const std::string kept = folder.path().string() + "-failed";
    std::filesystem::copy(folder.path(), kept);
    std::cout << "FAILED with seed " << seed << "\n"
              << failure.what() << "\nThe histories and logs are in " << kept << "\n";
    return 1;
  }
  std::cout << "PASSED with seed " << seed
            << ": no overlap, falling token, lost update, false view, starved client or orphan\n";
  return 0;
}

}  // namespace
}  // namespace zkgate::test

int main(int argc, char** argv) {
  absl::ParseCommandLine(argc, argv);
  return zkgate::test::RunFaults();
}
