#ifndef ZKGATE_TESTS_INTEROP_SCENARIOS_CONTEST_H_
#define ZKGATE_TESTS_INTEROP_SCENARIOS_CONTEST_H_

#include <algorithm>
#include <list>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "gmock/gmock.h"
#include "tests/interop/scenarios/languages.h"
#include "tests/support/files.h"
#include "tests/support/streams.h"

namespace zkgate::test {

// A worker's steps are at least 100 ms apart, so this many outlast a lease and a session.
inline const size_t kStepsPastTheSession = 1 + kSession / absl::Milliseconds(100);

// One lock, its workers in order of arrival, and the ledger in which they all note each step.
class Contest {
 public:
  Contest(std::string language, const std::string& observer)
      : language_(std::move(language)),
        name_(absl::StrCat("lock", NextRequestId(), "-", language_)),
        observer_(Connect(observer)) {}

  const std::string& language() const { return language_; }
  const std::string& name() const { return name_; }
  Program& first() { return workers_.front(); }

  Program& StartWorker(const std::string& language, const std::string& gateways) {
    return workers_.emplace_back(Launch{language, "worker", {gateways, name_}, ledger()});
  }

  v1::DescribeLockResponse Describe() const {
    v1::DescribeLockRequest request;
    request.set_name(name_);
    return Call(observer_, &v1::Coordination::Stub::DescribeLock, request).value();
  }

  // The fencing token of each step so far.
  std::vector<int64_t> Steps() const {
    std::vector<std::string> lines = absl::StrSplit(ReadFile(ledger()), '\n');
    lines.pop_back();
    std::vector<int64_t> tokens;
    for (const std::string& line : lines) {
      if (!absl::SimpleAtoi(absl::StripPrefix(line, "working with token "), &tokens.emplace_back()))
        Fail("not a step: " + line);
    }
    return tokens;
  }

  // The same with repeats left out. Each holder is there once, unless two have overlapped.
  std::vector<int64_t> Turns() const {
    std::vector<int64_t> tokens = Steps();
    tokens.erase(std::unique(tokens.begin(), tokens.end()), tokens.end());
    return tokens;
  }

  void AwaitTurns(size_t turns) const {
    Await("a new holder", [&] { return Turns().size() >= turns; });
  }
  void AwaitSteps(size_t steps) const {
    Await("more steps", [&] { return Steps().size() >= steps; });
  }
  void AwaitWaiters(int waiters) const {
    Await("its waiters", [&] { return Describe().waiters_size() == waiters; });
  }

  void ExpectOrderlyTurns(size_t turns) const {
    EXPECT_THAT(Turns(), testing::SizeIs(turns)) << name_;
    EXPECT_TRUE(std::ranges::is_sorted(Turns())) << name_;
  }

  void ExpectFirstToReportLoss() {
    EXPECT_EQ(first().Wait(), 1) << name_;
    EXPECT_THAT(first().err(), testing::HasSubstr("the lock was lost")) << name_;
  }

 private:
  std::string ledger() const { return folder_.path() / "ledger"; }
  void Await(const std::string& what, absl::FunctionRef<bool()> condition) const {
    if (!Eventually(condition)) Fail(absl::StrCat(name_, " waited in vain for ", what));
  }

  std::string language_;
  std::string name_;
  Channel observer_;
  TempDir folder_;
  std::list<Program> workers_;
};

}  // namespace zkgate::test

#endif  // ZKGATE_TESTS_INTEROP_SCENARIOS_CONTEST_H_
