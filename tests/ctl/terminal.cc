#include "tests/ctl/terminal.h"

#include <utility>

namespace zkgate::test {
namespace {

Environment ForTerminal(Environment environment) {
  environment.insert({{"SHELL", "/bin/sh"}, {"TERM", "dumb"}, {"HISTFILE", "/dev/null"}});
  return environment;
}

}  // namespace

Terminal::Terminal(Environment environment)
    : script_({"script", "--quiet", "--flush", "--command",
               std::string("PS1='") + kPrompt + "' exec bash --norc --noediting -i", "/dev/null"},
              ForTerminal(std::move(environment))) {
  Await(kPrompt);
}

std::string Terminal::Await(const std::string& text) {
  std::string screen;
  size_t at = 0;
  const bool found = Eventually([&] {
    screen = script_.out();
    at = screen.find(text, seen_);
    return at != std::string::npos;
  });
  if (!found) Fail("the terminal never showed \"" + text + "\":\n" + screen + script_.err());
  const size_t from = std::exchange(seen_, at + text.size());
  return screen.substr(from, at - from);
}

}  // namespace zkgate::test
