#ifndef ZKGATE_TESTS_FAULTS_STORM_H_
#define ZKGATE_TESTS_FAULTS_STORM_H_

#include <list>
#include <map>
#include <optional>
#include <random>
#include <string>

#include "tests/faults/faults.h"

namespace zkgate::test {

// Injects overlapping faults, and prints each. The seed fixes their order, spacing and lengths; who
// leads, and what each client is doing at that instant, it cannot.
class Storm {
 public:
  Storm(Cluster& cluster, uint64_t seed) : cluster_(cluster), random_(seed) {}

  // Injects every kind of fault once, and returns when all are cured.
  void Round();

  // Fails if a process that no fault has struck has exited.
  void CheckProcesses();

  const std::map<std::string, int>& counts() const { return counts_; }
  int total() const { return total_; }

 private:
  struct Active {
    Target target;
    int index;
    absl::Time until;
    Cure cure;
  };

  absl::Duration DrawLength();
  // The first that fits, counting from `start`.
  std::optional<int> Choose(Target target, int start);
  std::optional<int> LeaderOfWholeEnsemble();
  bool Struck(Target target, int index) const;
  // Cures the faults whose time is up, until `condition` holds.
  void CureUntil(absl::FunctionRef<bool()> condition);

  Cluster& cluster_;
  std::mt19937_64 random_;
  std::list<Active> active_;
  std::map<std::string, int> counts_;
  int total_ = 0;
};

}  // namespace zkgate::test

#endif  // ZKGATE_TESTS_FAULTS_STORM_H_
