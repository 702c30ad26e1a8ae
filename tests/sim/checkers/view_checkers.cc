// True views and quiet restarts.

#include <algorithm>

#include "tests/sim/checkers/checkers.h"

namespace zkgate::sim {

void true_views::OnUpdate(World& world, const std::string& who, View& view, const Call& call,
                          const Shown& shown, int64_t revision, bool stale) {
  world.Count(stale ? "views checked, stale" : "views checked");
  if (revision < view.revision) {
    world.Fail(Guarantee::kTrueViews, who, " got revision ", revision, " after ", view.revision);
  }
  view.revision = revision;
  view.stale = stale;
  // A gateway cannot know what came before it, and notices within a session that it is cut off.
  Nanos floor = call.gateway.started();
  if (!stale) floor = std::max(floor, call.opened - world.scenario.timeout);
  const std::string problem = view.history.Explain(view.cursor, shown, floor);
  if (!problem.empty()) world.Fail(Guarantee::kTrueViews, who, " ", problem);
}

void true_views::OnAnswer(World& world, const History& history, const Call& call,
                          const Shown& shown) {
  world.Count("views checked");
  History::Cursor cursor;
  const std::string problem = history.Explain(cursor, shown, call.opened);
  if (!problem.empty()) world.Fail(Guarantee::kTrueViews, "call ", call.id, " ", problem);
}

Unsettled true_views::CheckConverged(World& world, const std::string& who, const View& view) {
  History::Cursor cursor = view.cursor;
  const std::string problem =
      view.stale ? "is stale" : view.history.Explain(cursor, view.cursor.shown, world.now() + 1ns);
  if (problem.empty()) return std::nullopt;
  return Violation{Guarantee::kTrueViews, absl::StrCat(who, " still ", problem)};
}

void true_views::OnReplaced(World& world, const Registration& registration) {
  world.Count("members replaced");
  for (const Registration& other : world.members.registrations()) {
    if (&other != &registration && &other.service == &registration.service &&
        other.id == registration.id && other.last_new_join >= registration.first_sent) {
      return;
    }
  }
  world.Fail(Guarantee::kTrueViews, registration.id, " was replaced, and not by a newer member");
}

void quiet_restarts::OnNodeGone(World& world, const Claim& claim) {
  const Nanos until = std::min(claim.placed_until, claim.may_time_out_at);
  if (claim.released || world.now() >= until) return;
  world.Fail(Guarantee::kQuietRestarts, claim.owner, " lost its place, which it may resume until ",
             Show(until));
}

void quiet_restarts::OnLoss(World& world, const std::string& who, const std::string& what) {
  if (world.scenario.quiet) world.Fail(Guarantee::kQuietRestarts, who, " lost ", what);
}

void quiet_restarts::OnMemberGone(World& world, const Service& service, const std::string& id) {
  for (const Registration& each : world.members.registrations()) {
    if (&each.service == &service && each.id == id && each.leased && !each.shares_id &&
        each.confirmed && !each.left) {
      OnLoss(world, id, "its membership");
    }
  }
}

}  // namespace zkgate::sim
