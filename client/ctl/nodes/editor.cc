#include "client/ctl/nodes/editor.h"

#include <histedit.h>

#include <algorithm>
#include <atomic>
#include <clocale>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cwchar>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "client/ctl/frame/output.h"

namespace zkgate::ctl {
namespace {

constexpr int kHistoryLines = 1000;
constexpr size_t kMostChoicesShown = 100;

// The window has been resized, or another program has had the terminal.
std::atomic<bool> terminal_disturbed = false;

std::string HistoryFile() {
  if (const char* file = std::getenv("ZKGATE_HISTORY")) return file;
  const char* home = std::getenv("HOME");
  return home == nullptr ? "" : absl::StrCat(home, "/.zkgatectl_history");
}

// What all of `choices` start with, in whole characters.
std::string CommonStart(const std::vector<std::string>& choices) {
  const std::string& first = choices.front();
  auto end = first.end();
  for (const std::string& choice : choices) {
    end = std::mismatch(first.begin(), end, choice.begin(), choice.end()).first;
  }
  while (end != first.end() && (*end & 0xC0) == 0x80) --end;
  return {first.begin(), end};
}

// `text` as it must be typed inside the quote `open`, which may be empty.
std::string AsTyped(absl::string_view text, absl::string_view open) {
  std::string typed;
  for (const char c : text) {
    if (open == "'" && c == '\'') typed += "'\\'";
    if (absl::StrContains(open.empty() ? " \"'\\" : open == "'" ? "" : "\"\\", c)) typed += '\\';
    typed += c;
  }
  return typed;
}

void ShowChoices(const std::vector<std::string>& choices, size_t directory_bytes, size_t width) {
  Row names;
  size_t longest = 0;
  for (size_t i = 0; i < std::min(choices.size(), kMostChoicesShown); ++i) {
    longest = std::max(longest, names.emplace_back(choices[i].substr(directory_bytes)).size());
  }
  const size_t columns = std::max<size_t>(width / (longest + 2), 1);
  std::vector<Row> rows((names.size() + columns - 1) / columns);
  for (size_t i = 0; i < names.size(); ++i) rows[i / columns].push_back(names[i]);
  Print("\n" + Table(rows));
  if (choices.size() > names.size()) {
    Print(absl::StrCat("(and ", choices.size() - names.size(), " more)\n"));
  }
}

class Editor : public LineReader {
 public:
  explicit Editor(Hooks hooks) : hooks_(std::move(hooks)) {
    hooks_.has_news = [news = hooks_.has_news] { return terminal_disturbed || news(); };
    // ZooKeeper's text is UTF-8, whatever the user's locale is.
    std::setlocale(LC_CTYPE, "C.UTF-8");
    HistEvent event;
    history(history_, &event, H_SETSIZE, kHistoryLines);
    history(history_, &event, H_SETUNIQUE, 1);
    history(history_, &event, H_LOAD, HistoryFile().c_str());
    editor_ = el_init("zkgatectl", stdin, stdout, stderr);
    el_set(editor_, EL_CLIENTDATA, this);
    el_set(editor_, EL_EDITOR, "emacs");
    el_set(editor_, EL_HIST, history, history_);
    el_set(
        editor_, EL_PROMPT, +[](EditLine* editor) { return Of(editor).prompt_.c_str(); });
    el_set(
        editor_, EL_GETCFN,
        +[](EditLine* editor, wchar_t* out) { return Of(editor).ReadCharacter(out); });
    el_set(
        editor_, EL_ADDFN, "complete", "Complete a command or a path",
        +[](EditLine* editor, int /*key*/) { return Of(editor).Complete(); });
    for (const auto& [key, action] :
         {std::pair("^I", "complete"), std::pair("^R", "em-inc-search-prev"),
          std::pair("^W", "ed-delete-prev-word"), std::pair("\\e[3~", "ed-delete-next-char")}) {
      el_set(editor_, EL_BIND, key, action, nullptr);
    }
    el_source(editor_, nullptr);
  }
  Editor(const Editor&) = delete;
  Editor& operator=(const Editor&) = delete;

  ~Editor() override {
    el_end(editor_);
    history_end(history_);
  }

  std::optional<std::string> Read(const std::string& prompt) override {
    prompt_ = prompt;
    el_resize(editor_);
    // libedit's own handlers would take Ctrl-C too, and send it to the whole process group.
    for (const int number : {SIGCONT, SIGWINCH}) {
      std::signal(number, [](int /*number*/) { terminal_disturbed = true; });
    }
    int count = 0;
    const char* text = el_gets(editor_, &count);
    if (text == nullptr || count <= 0) {
      Print("\n");
      return std::nullopt;
    }
    std::string line = text;
    if (line.ends_with('\n')) line.pop_back();
    return line;
  }

  void Remember(const std::string& line) override {
    HistEvent event;
    history(history_, &event, H_ENTER, line.c_str());
    // libedit makes the file readable by its owner alone. A shell works without one.
    history(history_, &event, H_SAVE, HistoryFile().c_str());
  }

  bool interactive() const override { return true; }

 private:
  static Editor& Of(EditLine* editor) {
    void* self = nullptr;
    el_get(editor, EL_CLIENTDATA, &self);
    return *static_cast<Editor*>(self);
  }

  int ReadCharacter(wchar_t* out) {
    std::mbstate_t state = {};
    while (const std::optional<char> byte = ReadByte(hooks_, [this] { ShowNews(); })) {
      const size_t result = std::mbrtowc(out, &*byte, 1, &state);
      if (result <= 1) return 1;
      if (result == static_cast<size_t>(-1)) state = {};
    }
    return 0;
  }

  void ShowNews() {
    if (terminal_disturbed.exchange(false)) {
      el_set(editor_, EL_PREP_TERM, 0);
      el_set(editor_, EL_PREP_TERM, 1);
      el_resize(editor_);
    }
    Print("\r\x1b[K");
    hooks_.print_news();
    el_set(editor_, EL_REFRESH);
  }

  unsigned char Complete() {
    const LineInfo* line = el_line(editor_);
    const std::string typed(line->buffer, line->cursor);
    // The letter makes a word of nothing, and the quote closes one that is open.
    for (const char* open : {"", "'", "\""}) {
      std::optional<std::vector<std::string>> words = SplitWords(absl::StrCat(typed, "x", open));
      if (!words) continue;
      const std::string word = words->back().substr(0, words->back().size() - 1);
      words->pop_back();
      return Offer(hooks_.complete(*words, word), word, open);
    }
    return CC_ERROR;
  }

  unsigned char Offer(const std::vector<std::string>& choices, const std::string& word,
                      absl::string_view open) {
    if (choices.empty()) return CC_REFRESH_BEEP;
    std::string more = AsTyped(CommonStart(choices).substr(word.size()), open);
    if (choices.size() == 1 && !choices[0].ends_with('/')) absl::StrAppend(&more, open, " ");
    if (!more.empty()) return el_insertstr(editor_, more.c_str()) == 0 ? CC_REFRESH : CC_ERROR;
    int width = 80;
    el_get(editor_, EL_GETTC, "co", &width, nullptr);
    ShowChoices(choices, word.rfind('/') + 1, static_cast<size_t>(width));
    return CC_REDISPLAY;
  }

  Hooks hooks_;
  History* const history_ = history_init();
  EditLine* editor_ = nullptr;
  std::string prompt_;
};

}  // namespace

std::unique_ptr<LineReader> MakeEditor(LineReader::Hooks hooks) {
  return std::make_unique<Editor>(std::move(hooks));
}

}  // namespace zkgate::ctl
