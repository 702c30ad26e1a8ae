#ifndef ZKGATE_CLIENT_CTL_NODES_EDITOR_H_
#define ZKGATE_CLIENT_CTL_NODES_EDITOR_H_

#include <functional>
#include <memory>
#include <optional>

#include "client/ctl/nodes/line_reader.h"

namespace zkgate::ctl {

// The next byte of stdin, or nothing at its end or if interrupted. It reads no further, so that a
// command can have the rest.
std::optional<char> ReadByte(const LineReader::Hooks& hooks, const std::function<void()>& on_news);

// The reader for a terminal.
std::unique_ptr<LineReader> MakeEditor(LineReader::Hooks hooks);

}  // namespace zkgate::ctl

#endif  // ZKGATE_CLIENT_CTL_NODES_EDITOR_H_
