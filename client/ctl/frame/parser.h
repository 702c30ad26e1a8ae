#ifndef ZKGATE_CLIENT_CTL_FRAME_PARSER_H_
#define ZKGATE_CLIENT_CTL_FRAME_PARSER_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/ctl/frame/syntax.h"

namespace zkgate::ctl {

struct Parsed {
  // -h or --help was given, and nothing has been set.
  bool help = false;
  // The words that were left for a command.
  std::vector<std::string> rest;
};

// Sets the variables of `syntax` from all of `words`. Fails with INVALID_ARGUMENT.
absl::StatusOr<Parsed> ParseAll(const Syntax& syntax, std::vector<std::string> words);

// The same, but it stops at the first word that is not an option.
absl::StatusOr<Parsed> ParseLeadingOptions(const Syntax& syntax,
                                           const std::vector<std::string>& words);

}  // namespace zkgate::ctl

#endif  // ZKGATE_CLIENT_CTL_FRAME_PARSER_H_
