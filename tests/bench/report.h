#ifndef ZKGATE_TESTS_BENCH_REPORT_H_
#define ZKGATE_TESTS_BENCH_REPORT_H_

#include <map>
#include <string>
#include <vector>

#include "nlohmann/json.hpp"
#include "tests/bench/contestant.h"

namespace zkgate::bench {

// What --json prints: one entry for each row, in the order that they ran.
using Report = nlohmann::ordered_json;

// A lock row from each contestant's samples. Its "vs_PEER" is `subject`'s median rate over that
// peer's.
Report LockRow(const std::map<std::string, std::vector<Sample>>& samples,
               const std::string& subject, const std::vector<std::string>& peers);

Report DelayRow(const std::vector<double>& delays_ms);

// The report for people.
std::string Tables(const Report& report);

}  // namespace zkgate::bench

#endif  // ZKGATE_TESTS_BENCH_REPORT_H_
