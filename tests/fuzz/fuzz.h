#ifndef ZKGATE_TESTS_FUZZ_FUZZ_H_
#define ZKGATE_TESTS_FUZZ_FUZZ_H_

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <limits>
#include <string>

#include "absl/strings/string_view.h"

namespace zkgate::fuzz {

// libFuzzer saves the input of a run that aborts.
inline void Require(bool holds, const char* property) {
  if (holds) return;
  std::fprintf(stderr, "It is not true that %s.\n", property);
  std::abort();
}

// Reads a fuzzer's input as the fields of a value to format. Past the end all is zero or empty.
class Fields {
 public:
  explicit Fields(absl::string_view bytes) : bytes_(bytes) {}

  uint64_t Number(size_t size) {
    uint64_t number = 0;
    for (const char byte : Bytes(size)) number = number << 8 | static_cast<uint8_t>(byte);
    return number;
  }
  // Up to the largest int64_t.
  int64_t AtLeast(int64_t least) {
    return std::max<int64_t>(least, Number(Number(1) % 9) & std::numeric_limits<int64_t>::max());
  }
  bool Flag() { return Number(1) % 2 == 1; }
  std::string Bytes(size_t most) {
    const absl::string_view taken = bytes_.substr(0, most);
    bytes_.remove_prefix(taken.size());
    return std::string(taken);
  }
  std::string Text() { return Bytes(Number(1) % 40); }

 private:
  absl::string_view bytes_;
};

}  // namespace zkgate::fuzz

#endif  // ZKGATE_TESTS_FUZZ_FUZZ_H_
