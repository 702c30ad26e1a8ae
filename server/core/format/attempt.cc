#include "server/core/format/attempt.h"

#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace zkgate::core {

std::string FormatHistory(const History& history) {
  return absl::StrCat(absl::Hex(history.birth), ".", absl::Hex(history.attempt.generation), ".",
                      absl::Hex(history.attempt.request_id));
}

std::optional<History> ParseHistory(absl::string_view text) {
  const std::vector<absl::string_view> parts = absl::StrSplit(text, '.');
  History history;
  const bool parsed = parts.size() == 3 && absl::SimpleHexAtoi(parts[0], &history.birth) &&
                      absl::SimpleHexAtoi(parts[1], &history.attempt.generation) &&
                      absl::SimpleHexAtoi(parts[2], &history.attempt.request_id);
  if (!parsed || history.birth <= 0 || FormatHistory(history) != text) return std::nullopt;
  return history;
}

}  // namespace zkgate::core
