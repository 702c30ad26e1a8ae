#include "client/ctl/frame/output.h"

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <clocale>
#include <cstdio>
#include <cwchar>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "nlohmann/json.hpp"

namespace zkgate::ctl {
namespace {

std::atomic<int> print_errno = 0;

struct Shown {
  std::string text;
  size_t width = 0;
};

bool ReordersText(wchar_t c) {
  return (c >= 0x202a && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
}

Shown Show(absl::string_view bytes) {
  // ZooKeeper's text is UTF-8, whatever the user's locale is.
  static const auto utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const auto previous = uselocale(utf8);
  Shown shown;
  while (!bytes.empty()) {
    wchar_t c = 0;
    std::mbstate_t state = {};
    const size_t decoded = std::mbrtowc(&c, bytes.data(), bytes.size(), &state);
    const bool valid = decoded != 0 && decoded <= bytes.size();
    const absl::string_view character = bytes.substr(0, valid ? decoded : 1);
    if (const int width = valid && !ReordersText(c) ? wcwidth(c) : -1; width >= 0) {
      absl::StrAppend(&shown.text, character);
      shown.width += width;
    } else {
      const std::string escape = absl::CHexEscape(character);
      shown.text += escape;
      shown.width += escape.size();
    }
    bytes.remove_prefix(character.size());
  }
  uselocale(previous);
  return shown;
}

bool WriteTo(std::FILE* file, absl::string_view text) {
  if (text.empty()) return true;
  return std::fwrite(text.data(), 1, text.size(), file) == text.size() && std::fflush(file) == 0;
}

}  // namespace

std::string Escape(absl::string_view bytes) { return Show(bytes).text; }

std::string Table(const std::vector<Row>& rows) {
  std::vector<size_t> widths;
  for (const Row& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], Show(row[i]).width);
  }
  std::string table;
  for (const Row& row : rows) {
    size_t padding = 0;
    for (size_t i = 0; i < row.size(); ++i) {
      const Shown cell = Show(row[i]);
      if (!cell.text.empty()) table.append(std::exchange(padding, 0), ' ').append(cell.text);
      padding += widths[i] - cell.width + 2;
    }
    table += '\n';
  }
  return table;
}

std::string JsonLine(const Json& value) {
  const auto dump = [&](bool ascii) {
    return value.dump(-1, ' ', ascii, Json::error_handler_t::replace);
  };
  // JSON leaves DEL and the controls above it as they are, unless it escapes all but ASCII.
  const std::string line = dump(false);
  return (Escape(line) == line ? line : dump(true)) + '\n';
}

std::string ShellWord(absl::string_view word) {
  const bool plain = !word.empty() && std::ranges::all_of(word, [](char c) {
    return absl::ascii_isalnum(c) || absl::StrContains("/._-:,=@+", c);
  });
  if (plain) return std::string(word);
  return absl::StrCat("'", absl::StrReplaceAll(word, {{"'", "'\\''"}}), "'");
}

bool Print(absl::string_view text) {
  if (WriteTo(stdout, text)) return true;
  print_errno = errno;
  return false;
}

void PrintError(absl::string_view text) { WriteTo(stderr, text); }

void Say(absl::string_view remark) {
  PrintError(absl::StrCat("zkgatectl: ", Escape(remark), "\n"));
}

absl::Status TakePrintFailure() {
  const int error = print_errno.exchange(0);
  if (error == 0) return absl::OkStatus();
  return absl::DataLossError(absl::ErrnoToStatus(error, "cannot write the output").message());
}

}  // namespace zkgate::ctl
