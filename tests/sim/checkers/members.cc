#include "tests/sim/checkers/members.h"

#include <set>

#include "tests/sim/checkers/checkers.h"
#include "tests/sim/world.h"

namespace zkgate::sim {
namespace {

constexpr char kStampLabel[] = "stamp-";

}  // namespace

std::vector<int64_t> Service::StampsOf(const std::string& id) const {
  std::vector<int64_t> stamps;
  for (const auto& [path, node] : nodes) {
    if (node.id == id) stamps.push_back(node.stamp);
  }
  return stamps;
}

Members::Members(World& world) : world_(world) {
  for (const std::string& name : world.scenario.services) {
    services_.push_back({name, world.PathOf(world.scenario.gateway.service_root, name)});
  }
}

Registration& Members::Add(Registration registration) {
  return registrations_.emplace_back(std::move(registration));
}

std::string Members::NewAddress(Registration& registration) {
  stamps_.push_back(&registration);
  return absl::StrCat(kStampLabel, stamps_.size());
}

int64_t Members::StampIn(const std::string& text) { return NumberAfter(kStampLabel, text); }

void Members::OnCommit(const Transaction& transaction) {
  for (Service& service : services_) {
    std::set<std::string> changed;
    for (const Change& change : transaction.changes) {
      if (change.type == Change::Type::kNone || ParentOf(change.path) != service.path) continue;
      if (const auto old = service.nodes.extract(change.path)) changed.insert(old.mapped().id);
      const int64_t stamp = StampIn(change.data);
      if (stamp == 0) continue;
      const std::string& given = OwnerOf(stamp).id;
      const std::string id = given.empty() ? std::string(NameOf(change.path)) : given;
      service.nodes[change.path] = {id, stamp};
      changed.insert(id);
      world_.Count("member writes");
    }
    for (const std::string& id : changed) {
      std::vector<int64_t> stamps = service.StampsOf(id);
      if (stamps.empty()) quiet_restarts::OnMemberGone(world_, service, id);
      service.history.Record(world_.now(), id, std::move(stamps));
    }
  }
}

}  // namespace zkgate::sim
