#ifndef ZKGATE_TESTS_SIM_CHECKERS_HISTORY_H_
#define ZKGATE_TESTS_SIM_CHECKERS_HISTORY_H_

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "tests/sim/base/random.h"

namespace zkgate::sim {

// What a watcher shows: each member's stamp by id, or each claim's role by owner.
using Shown = std::map<std::string, int64_t>;

// Every state that each entry of a directory has truly had.
class History {
 public:
  // How far through each entry's states one watcher has come.
  struct Cursor {
    std::map<std::string, size_t> states;
    Shown shown;
  };

  // No values for an entry that is gone, and several while two nodes have one id.
  void Record(Nanos now, const std::string& key, std::vector<int64_t> values);

  // Moves the cursor on to states that explain `shown` and were true at `floor` or later. Returns
  // what cannot be explained, or nothing.
  std::string Explain(Cursor& cursor, const Shown& shown, Nanos floor) const;

 private:
  struct State {
    Nanos since;
    std::vector<int64_t> values;
  };

  std::map<std::string, std::vector<State>> states_;
  std::set<std::string> present_;
};

// The number that follows `label` in a node's data, or zero. It is how checkers recognise a claim
// or a member without knowing how the gateway names or encodes them.
int64_t NumberAfter(const std::string& label, const std::string& data);

}  // namespace zkgate::sim

#endif  // ZKGATE_TESTS_SIM_CHECKERS_HISTORY_H_
