#ifndef ZKGATE_TESTS_SIM_REPORT_H_
#define ZKGATE_TESTS_SIM_REPORT_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "tests/sim/base/random.h"

namespace zkgate::sim {

// As docs/guarantees.md names them.
enum class Guarantee {
  kExclusion,
  kOrder,
  kFencing,
  kToldFirst,
  kNoLitter,
  kTrueViews,
  kQuietRestarts,
  kNoHarm,
};

inline const char* NameOf(Guarantee guarantee) {
  constexpr const char* kNames[] = {"exclusion", "order",      "fencing",        "told first",
                                    "no litter", "true views", "quiet restarts", "no harm"};
  return kNames[static_cast<int>(guarantee)];
}

struct Violation {
  Guarantee guarantee;
  std::string what;
  Nanos when{};
};

// How often each thing happened. The keys are literals.
using Counts = std::map<std::string_view, int64_t>;

struct Report {
  std::optional<Violation> violation;  // The first, which ends the run.
  Counts counts;
  uint64_t digest = 0;
};

}  // namespace zkgate::sim

#endif  // ZKGATE_TESTS_SIM_REPORT_H_
