#ifndef ZKGATE_TESTS_SIM_SIMULATE_H_
#define ZKGATE_TESTS_SIM_SIMULATE_H_

#include <cstdint>
#include <iosfwd>

#include "tests/sim/report.h"

namespace zkgate::sim {

// Runs what `seed` stands for, which is always the same, with or without a trace.
Report Simulate(uint64_t seed, std::ostream* trace = nullptr);

}  // namespace zkgate::sim

#endif  // ZKGATE_TESTS_SIM_SIMULATE_H_
