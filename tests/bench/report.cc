#include "tests/bench/report.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_format.h"
#include "tests/support/wait.h"

namespace zkgate::bench {
namespace {

// By nearest rank, so the result is always a value that was measured.
double Quantile(std::vector<double> values, double fraction) {
  if (values.empty()) test::Fail("nothing succeeded, so there is nothing to report");
  std::ranges::sort(values);
  return values[std::max<size_t>(std::ceil(fraction * values.size()), 1) - 1];
}

Report Summary(const std::vector<Sample>& samples) {
  std::vector<double> rates;
  std::vector<double> cycle_ms;
  int64_t failures = 0;
  for (const Sample& sample : samples) {
    rates.push_back(std::round(sample.cycle_ms.size() / absl::ToDoubleSeconds(sample.elapsed)));
    cycle_ms.insert(cycle_ms.end(), sample.cycle_ms.begin(), sample.cycle_ms.end());
    failures += sample.failures;
  }
  return {{"cycles_per_second", Quantile(rates, 0.5)},
          {"runs", rates},
          {"p50_ms", Quantile(cycle_ms, 0.5)},
          {"p99_ms", Quantile(cycle_ms, 0.99)},
          {"failures", failures}};
}

double Rate(const Report& row, const std::string& contestant) {
  return row.at("contestants").at(contestant).at("cycles_per_second").get<double>();
}

std::string LockTable(const std::string& name, const Report& row) {
  std::string table =
      absl::StrFormat("\n%-22s %9s %17s %10s %8s %8s %8s\n", name, "cycles/s", "slowest-fastest",
                      "vs curator", "p50 ms", "p99 ms", "failed");
  for (const auto& [contestant, summary] : row.at("contestants").items()) {
    const auto [slowest, fastest] =
        std::ranges::minmax(summary.at("runs").get<std::vector<double>>());
    absl::StrAppendFormat(&table, "  %-20s %9.0f %17s %9.2fx %8.2f %8.2f %8d\n", contestant,
                          Rate(row, contestant), absl::StrFormat("%.0f-%.0f", slowest, fastest),
                          Rate(row, contestant) / Rate(row, "curator"),
                          summary.at("p50_ms").get<double>(), summary.at("p99_ms").get<double>(),
                          summary.at("failures").get<int64_t>());
  }
  return table;
}

std::string DelayLine(const std::string& name, const Report& row) {
  return absl::StrFormat("\n%-22s p50 %.2f ms, p99 %.2f ms, worst %.2f ms, of %d\n", name,
                         row.at("p50_ms").get<double>(), row.at("p99_ms").get<double>(),
                         row.at("max_ms").get<double>(), row.at("trials").get<int>());
}

}  // namespace

Report LockRow(const std::map<std::string, std::vector<Sample>>& samples,
               const std::string& subject, const std::vector<std::string>& peers) {
  Report row;
  for (const auto& [name, runs] : samples) row["contestants"][name] = Summary(runs);
  for (const std::string& peer : peers) {
    const double ratio = Rate(row, subject) / Rate(row, peer);
    row["vs_" + peer] = ratio;
  }
  return row;
}

Report DelayRow(const std::vector<double>& delays_ms) {
  return {{"p50_ms", Quantile(delays_ms, 0.5)},
          {"p99_ms", Quantile(delays_ms, 0.99)},
          {"max_ms", Quantile(delays_ms, 1)},
          {"trials", delays_ms.size()}};
}

std::string Tables(const Report& report) {
  std::string text;
  for (const auto& [name, row] : report.items()) {
    text += row.contains("contestants") ? LockTable(name, row) : DelayLine(name, row);
  }
  return text;
}

}  // namespace zkgate::bench
