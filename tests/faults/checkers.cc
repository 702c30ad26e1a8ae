#include "tests/faults/checkers.h"

#include <algorithm>
#include <map>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"

namespace zkgate::test {
namespace {

using enum Event::Kind;

struct Tenure {
  int client = 0;
  int64_t token = 0;
  int64_t limit = 0;
  absl::Time start;
  absl::Time end;
};

std::string Describe(const Tenure& tenure) {
  return absl::StrFormat("client %d with token %d from %d to %d", tenure.client, tenure.token,
                         absl::ToUnixMicros(tenure.start), absl::ToUnixMicros(tenure.end));
}

// In order of their start. A grant that came too late to allow any work is left out.
std::vector<Tenure> TenuresOf(const History& lock) {
  std::vector<Tenure> tenures;
  std::map<int, size_t> newest;
  for (const Event& event : lock) {
    if (event.kind == kGranted) {
      newest[event.client] = tenures.size();
      tenures.push_back({event.client, event.token, event.value, event.at, event.until});
    } else if (event.kind == kPromised || event.kind == kReleased) {
      absl::Time& end = tenures[newest.at(event.client)].end;
      end = event.kind == kPromised ? std::max(end, event.until) : std::min(end, event.at);
    }
  }
  std::erase_if(tenures, [](const Tenure& tenure) { return tenure.end <= tenure.start; });
  std::ranges::sort(tenures, {}, &Tenure::start);
  return tenures;
}

}  // namespace

Violations CheckExclusion(const History& lock) {
  Violations violations;
  std::vector<Tenure> holders;
  for (const Tenure& tenure : TenuresOf(lock)) {
    std::erase_if(holders, [&](const Tenure& holder) { return holder.end <= tenure.start; });
    holders.push_back(tenure);
    if (std::ssize(holders) <= std::ranges::min(holders, {}, &Tenure::limit).limit) continue;
    violations.push_back("overlap: " +
                         absl::StrJoin(holders, "; ", [](std::string* out, const Tenure& holder) {
                           *out += Describe(holder);
                         }));
  }
  return violations;
}

Violations CheckTokens(const History& lock) {
  Violations violations;
  std::set<int64_t> granted;
  for (const Event& event : lock) {
    if (event.kind == kGranted && !granted.insert(event.token).second) {
      violations.push_back("repeated token: " + ToString(event));
    }
  }
  int64_t largest = 0;
  int64_t largest_exclusive = 0;
  for (const Tenure& tenure : TenuresOf(lock)) {
    const int64_t floor = tenure.limit == 1 ? largest : largest_exclusive;
    if (tenure.token < floor) {
      violations.push_back(absl::StrCat("falling token: ", Describe(tenure), " after ", floor));
    }
    largest = std::max(largest, tenure.token);
    if (tenure.limit == 1) largest_exclusive = std::max(largest_exclusive, tenure.token);
  }
  return violations;
}

Violations CheckCounter(const History& lock) {
  Violations violations;
  FencedCounter counter;
  // A client can freeze between reading its clock and appending, so only its next event shows
  // that a refused one was in time.
  std::map<int, Event> refused;
  std::map<int, absl::Time> promised;
  for (const Event& event : lock) {
    if (const auto earlier = refused.extract(event.client);
        earlier && event.kind != kGranted && event.at < promised[event.client]) {
      violations.push_back("refused within its promise: " + ToString(earlier.mapped()));
    }
    if (event.kind == kGranted || event.kind == kPromised) promised[event.client] = event.until;
    const int64_t before = counter.value();
    if (!counter.Apply(event)) {
      refused[event.client] = event;
    } else if (event.kind == kWrote && event.value != before + 1) {
      violations.push_back(absl::StrCat("lost update: ", ToString(event), " over ", before));
    }
  }
  return violations;
}

Violations CheckViews(const History& service) {
  Violations violations;
  std::map<int, Event> newest;
  for (const Event& event : service) {
    if (event.kind == kStarted) newest.erase(event.client);
    if (event.kind != kListed) continue;
    const Event before = std::exchange(newest[event.client], event);
    if (event.value == kNoAnchor) {
      violations.push_back("false list: " + ToString(event));
    } else if (event.token < before.token || event.value < before.value) {
      violations.push_back(
          absl::StrCat("older list: ", ToString(event), " after ", ToString(before)));
    }
  }
  return violations;
}

Violations CheckProgress(const History& history, Event::Kind kind, int clients, absl::Time since) {
  std::set<int> active;
  for (const Event& event : history) {
    if (event.kind == kind && event.at >= since) active.insert(event.client);
  }
  Violations violations;
  for (int client = 0; client < clients; ++client) {
    if (!active.contains(client)) violations.push_back(absl::StrCat("starved: client ", client));
  }
  return violations;
}

Violations CheckOrphans(const std::set<std::string>& nodes_before,
                        const std::set<std::string>& nodes_after) {
  Violations violations;
  for (const std::string& node : nodes_before) {
    if (nodes_after.contains(node)) violations.push_back("orphan: " + node);
  }
  return violations;
}

}  // namespace zkgate::test
