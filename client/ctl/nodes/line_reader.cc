#include "client/ctl/nodes/line_reader.h"

#include <histedit.h>
#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <utility>

#include "client/ctl/nodes/editor.h"

namespace zkgate::ctl {
namespace {

class PlainReader : public LineReader {
 public:
  explicit PlainReader(Hooks hooks) : hooks_(std::move(hooks)) {}

  std::optional<std::string> Read(const std::string& /*prompt*/) override {
    std::string line;
    std::optional<char> byte;
    while ((byte = ReadByte(hooks_, hooks_.print_news)) && *byte != '\n') line += *byte;
    if (!byte && (line.empty() || hooks_.interrupted())) return std::nullopt;
    if (line.ends_with('\r')) line.pop_back();
    return line;
  }

 private:
  const Hooks hooks_;
};

// Returns what libedit does: zero, or why the line is not complete.
int Tokenize(const std::string& line, std::vector<std::string>& out) {
  const std::unique_ptr<Tokenizer, void (*)(Tokenizer*)> tokenizer(tok_init(nullptr), tok_end);
  int count = 0;
  const char** words = nullptr;
  const int result = tok_str(tokenizer.get(), (line + "\n").c_str(), &count, &words);
  if (result == 0) out.assign(words, words + count);
  return result;
}

}  // namespace

std::optional<std::vector<std::string>> SplitWords(const std::string& line) {
  std::vector<std::string> words;
  if (Tokenize(line, words) != 0) return std::nullopt;
  return words;
}

std::string ContinueLine(std::string line, const std::string& next) {
  // libedit would make an empty word of a backslash and a line end that stand alone.
  constexpr int kEndsInBackslash = 3;
  std::vector<std::string> words;
  if (Tokenize(line, words) != kEndsInBackslash) return line + "\n" + next;
  line.pop_back();
  return line + next;
}

std::optional<char> ReadByte(const LineReader::Hooks& hooks, const std::function<void()>& on_news) {
  constexpr int kMomentMs = 50;
  pollfd input = {.fd = STDIN_FILENO, .events = POLLIN, .revents = 0};
  do {
    if (hooks.interrupted()) return std::nullopt;
    if (hooks.has_news()) on_news();
  } while (poll(&input, 1, kMomentMs) <= 0);
  char byte = 0;
  if (TEMP_FAILURE_RETRY(read(STDIN_FILENO, &byte, 1)) != 1) return std::nullopt;
  return byte;
}

std::unique_ptr<LineReader> LineReader::Make(Hooks hooks) {
  if (isatty(STDIN_FILENO) != 0 && isatty(STDOUT_FILENO) != 0) return MakeEditor(std::move(hooks));
  return std::make_unique<PlainReader>(std::move(hooks));
}

}  // namespace zkgate::ctl
