#ifndef ZKGATE_CLIENT_CTL_COMMANDS_WORDS_H_
#define ZKGATE_CLIENT_CTL_COMMANDS_WORDS_H_

#include <string>

#include "absl/strings/ascii.h"

namespace zkgate::ctl {

// How an enum's value is shown: "LOCK_MODE_READ" is "read".
inline std::string LastWord(const std::string& enum_name) {
  return absl::AsciiStrToLower(enum_name.substr(enum_name.rfind('_') + 1));
}

}  // namespace zkgate::ctl

#endif  // ZKGATE_CLIENT_CTL_COMMANDS_WORDS_H_
