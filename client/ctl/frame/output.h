// All that zkgatectl prints. Results go to stdout; remarks and errors go to stderr.

#ifndef ZKGATE_CLIENT_CTL_FRAME_OUTPUT_H_
#define ZKGATE_CLIENT_CTL_FRAME_OUTPUT_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "nlohmann/json_fwd.hpp"

namespace zkgate::ctl {

using Json = nlohmann::ordered_json;

// Makes any bytes safe for a terminal: control characters, characters that reorder text, and bytes
// that are not UTF-8 become escapes such as \n and \x1b.
std::string Escape(absl::string_view bytes);

// Lines of escaped cells, in columns that line up whatever the width of their characters.
using Row = std::vector<std::string>;
std::string Table(const std::vector<Row>& rows);

// One line that is safe for a terminal. Bytes that are not UTF-8 become U+FFFD.
std::string JsonLine(const Json& value);

// `word` as a shell would take it, for advice that can be pasted.
std::string ShellWord(absl::string_view word);

// These write at once and as given, and are safe from many threads. A command that prints without
// end should stop when Print returns false.
bool Print(absl::string_view text);
void PrintError(absl::string_view text);

// Prints "zkgatectl: REMARK", escaped, on stderr.
void Say(absl::string_view remark);

// Why a Print has failed since the previous call, if one has.
absl::Status TakePrintFailure();

}  // namespace zkgate::ctl

#endif  // ZKGATE_CLIENT_CTL_FRAME_OUTPUT_H_
