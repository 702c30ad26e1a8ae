#include "tests/sim/checkers/history.h"

#include <algorithm>
#include <cstdlib>

#include "absl/strings/str_cat.h"
#include "tests/sim/base/scheduler.h"

namespace zkgate::sim {

void History::Record(Nanos now, const std::string& key, std::vector<int64_t> values) {
  std::vector<State>& states = states_[key];
  if (states.empty()) states.push_back({Nanos::min(), {}});
  if (states.back().values == values) return;
  if (values.empty()) {
    present_.erase(key);
  } else {
    present_.insert(key);
  }
  states.push_back({now, std::move(values)});
}

std::string History::Explain(Cursor& cursor, const Shown& shown, Nanos floor) const {
  std::set<std::string> keys = present_;
  for (const auto& [key, value] : shown) keys.insert(key);
  for (const auto& [key, value] : cursor.shown) keys.insert(key);
  cursor.shown = shown;

  for (const std::string& key : keys) {
    if (!states_.contains(key)) return absl::StrCat("shows \"", key, "\", which never existed");
    const std::vector<State>& states = states_.at(key);
    const auto value = shown.find(key);
    const auto fits = [&](const State& state) {
      return value == shown.end() ? state.values.empty()
                                  : std::ranges::count(state.values, value->second) > 0;
    };
    size_t& at = cursor.states[key];
    while (at + 1 < states.size() && states[at + 1].since < floor) ++at;
    const Nanos since = std::max(states[at].since, Nanos{});
    while (at < states.size() && !fits(states[at])) ++at;
    if (at < states.size()) continue;
    --at;
    return absl::StrCat("shows ", key, " as ",
                        value == shown.end() ? "absent" : absl::StrCat(value->second),
                        ", which it has not been since ", Show(since));
  }
  return "";
}

int64_t NumberAfter(const std::string& label, const std::string& data) {
  const size_t at = data.find(label);
  return at == std::string::npos ? 0 : std::strtoll(&data[at + label.size()], nullptr, 10);
}

}  // namespace zkgate::sim
