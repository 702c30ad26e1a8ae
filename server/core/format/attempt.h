#ifndef ZKGATE_SERVER_CORE_FORMAT_ATTEMPT_H_
#define ZKGATE_SERVER_CORE_FORMAT_ATTEMPT_H_

#include <compare>
#include <cstdint>
#include <optional>
#include <string>

#include "absl/strings/string_view.h"

namespace zkgate::core {

// Orders the resumes of one claim or member, so that a delayed one cannot undo a later one.
struct Attempt {
  uint64_t generation = 0;  // One more than in the token that the client resumed with.
  uint64_t request_id = 0;  // Tells apart retries with one token.

  friend auto operator<=>(const Attempt&, const Attempt&) = default;
};

// What the name of a node that replaces an earlier one remembers.
struct History {
  int64_t birth = 0;  // The zxid that created the first node.
  Attempt attempt = {};

  friend bool operator==(const History&, const History&) = default;
};

// "BIRTH.GENERATION.REQUEST", in hexadecimal.
std::string FormatHistory(const History& history);
std::optional<History> ParseHistory(absl::string_view text);

}  // namespace zkgate::core

#endif  // ZKGATE_SERVER_CORE_FORMAT_ATTEMPT_H_
