#ifndef ZKGATE_TESTS_SIM_BASE_RANDOM_H_
#define ZKGATE_TESTS_SIM_BASE_RANDOM_H_

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <initializer_list>
#include <random>

namespace zkgate::sim {

// A span of true time, and also a moment, counted from the start of the run.
using Nanos = std::chrono::nanoseconds;
inline constexpr Nanos kNever = Nanos::max();

// The standard fixes the engine's output but not that of its distributions, so none is used.
// Never draw twice in one argument list: compilers order arguments differently.
class Random {
 public:
  explicit Random(uint64_t seed) : engine_(seed) {}

  uint64_t Bits() { return engine_(); }
  // Both ends included.
  int64_t Between(int64_t low, int64_t high) {
    return low + static_cast<int64_t>(Bits() % static_cast<uint64_t>(high - low + 1));
  }
  Nanos Between(Nanos low, Nanos high) { return Nanos(Between(low.count(), high.count())); }
  size_t Index(size_t size) { return Bits() % size; }
  bool Percent(int chance) { return Between(0, 99) < chance; }

  // Each order of magnitude is about as likely as any other. `low` must be positive.
  Nanos Spread(Nanos low, Nanos high) {
    int doublings = 0;
    while (low * (int64_t{2} << doublings) < high) ++doublings;
    const Nanos from = low * (int64_t{1} << Between(0, doublings));
    return Between(from, std::max(from, std::min(2 * from, high)));
  }

  template <typename T>
  T OneOf(std::initializer_list<T> choices) {
    return choices.begin()[Index(choices.size())];
  }
  template <typename Container>
  auto& Pick(Container& choices) {
    return choices[Index(choices.size())];
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace zkgate::sim

#endif  // ZKGATE_TESTS_SIM_BASE_RANDOM_H_
