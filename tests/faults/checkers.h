#ifndef ZKGATE_TESTS_FAULTS_CHECKERS_H_
#define ZKGATE_TESTS_FAULTS_CHECKERS_H_

#include <set>
#include <string>
#include <vector>

#include "tests/faults/history.h"

// Each checker returns what is wrong, a line for each violation. A history is of one lock or one
// service.

namespace zkgate::test {

using Violations = std::vector<std::string>;

// Conflicting holders never overlap. A holder holds from its grant until it releases, or else until
// the last stop-by time that it was promised, even if it has been killed.
Violations CheckExclusion(const History& lock);

// No two grants share a token, and of two conflicting grants the later has the larger.
Violations CheckTokens(const History& lock);

// Each write that the counter accepted raised it by one, and it refused no holder within its
// promise.
Violations CheckCounter(const History& lock);

// Every list has the anchor, and no watcher goes back to an older revision or anchor.
Violations CheckViews(const History& service);

// Each of the clients has had an event of this kind since `since`.
Violations CheckProgress(const History& history, Event::Kind kind, int clients, absl::Time since);

// Every claim and member of the workload ends soon, so a node that stays is an orphan.
Violations CheckOrphans(const std::set<std::string>& nodes_before,
                        const std::set<std::string>& nodes_after);

}  // namespace zkgate::test

#endif  // ZKGATE_TESTS_FAULTS_CHECKERS_H_
