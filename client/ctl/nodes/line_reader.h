#ifndef ZKGATE_CLIENT_CTL_NODES_LINE_READER_H_
#define ZKGATE_CLIENT_CTL_NODES_LINE_READER_H_

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace zkgate::ctl {

// Splits a line into words by a shell's rules for quotes and backslashes. Returns nothing if the
// line ends inside a quote or after a backslash, and so goes on in the next.
std::optional<std::vector<std::string>> SplitWords(const std::string& line);

// Joins such a line and the next.
std::string ContinueLine(std::string line, const std::string& next);

// Reads lines from stdin: on a terminal with editing, history and completion.
class LineReader {
 public:
  struct Hooks {
    // Called every moment while it waits for input. True gives up the line.
    std::function<bool()> interrupted;
    // While it waits, `print_news` runs whenever `has_news`, with the line out of its way.
    std::function<bool()> has_news;
    std::function<void()> print_news;
    // The whole words that `word` could become, after `before`. One that ends in "/" goes on.
    std::function<std::vector<std::string>(const std::vector<std::string>& before,
                                           const std::string& word)>
        complete;
  };

  static std::unique_ptr<LineReader> Make(Hooks hooks);
  virtual ~LineReader() = default;

  // Without its line end. Nothing if it was interrupted or the input has ended.
  virtual std::optional<std::string> Read(const std::string& prompt) = 0;
  virtual void Remember(const std::string& /*line*/) {}
  virtual bool interactive() const { return false; }
};

}  // namespace zkgate::ctl

#endif  // ZKGATE_CLIENT_CTL_NODES_LINE_READER_H_
