#ifndef ZKGATE_TESTS_CTL_TERMINAL_H_
#define ZKGATE_TESTS_CTL_TERMINAL_H_

#include <string>

#include "tests/support/process.h"

namespace zkgate::test {

// An interactive bash, with job control, on a pseudo-terminal.
class Terminal {
 public:
  static constexpr char kPrompt[] = "prompt> ";

  // Returns at the first prompt.
  explicit Terminal(Environment environment);

  // Ctrl-C is "\x03" and Ctrl-Z is "\x1a".
  void Type(const std::string& keys) { script_.Write(keys); }

  // Waits for `text` to appear after what the previous call found, and returns what came between.
  // The screen has the echo of what was typed too, and its lines end in "\r\n".
  std::string Await(const std::string& text);

 private:
  Process script_;
  size_t seen_ = 0;
};

}  // namespace zkgate::test

#endif  // ZKGATE_TESTS_CTL_TERMINAL_H_
