#include "tests/ctl/doc_examples.h"

#include <regex>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "tests/support/files.h"

namespace zkgate::test {
namespace {

struct ConsoleStep {
  std::string command;
  std::string output;
};

std::vector<ConsoleStep> StepsOf(const std::string& page) {
  std::vector<ConsoleStep> steps;
  bool inside = false;
  for (absl::string_view line : absl::StrSplit(page, '\n')) {
    if (absl::StartsWith(line, "```")) {
      inside = line == "```console";
    } else if (!inside) {
      continue;
    } else if (absl::ConsumePrefix(&line, "$ ")) {
      steps.push_back({std::string(line), ""});
    } else if (steps.empty()) {
      Fail("a console block must start with a command");
    } else if (steps.back().output.empty() && absl::ConsumePrefix(&line, "> ")) {
      absl::StrAppend(&steps.back().command, "\n", line);
    } else {
      absl::StrAppend(&steps.back().output, line, "\n");
    }
  }
  return steps;
}

std::regex PatternOf(std::string text) {
  text = std::regex_replace(text, std::regex(R"([\\^$.|?*+()[\]{}])"), R"(\$&)");
  text = std::regex_replace(text, std::regex(" +"), " +");
  return std::regex(std::regex_replace(text, std::regex("<[a-z_]+>"), R"(\S+)"));
}

}  // namespace

std::string ReadPage(const std::string& name) { return ReadFile(ZKGATE_DOCS "/" + name); }

void RunExamples(const std::string& page, const Environment& environment, absl::Duration patience) {
  const std::vector<ConsoleStep> steps = StepsOf(page);
  if (steps.empty()) Fail("the page has no examples");
  const TempDir folder;
  Process bash({"bash", "-s", folder.path()}, environment);
  // The end of each command is marked on the real stderr, leaving $? as it was.
  bash.Write("cd \"$1\"; exec 9>&2 2>&1; mark() { printf . >&9; return \"$1\"; }\n");
  size_t seen = 0;
  size_t marks = 0;
  for (const ConsoleStep& step : steps) {
    bash.Write(absl::StrCat("{ ", step.command, "\n} </dev/null; mark $?\n"));
    ++marks;
    const std::regex expected = PatternOf(step.output);
    std::string output;
    const auto finished = [&] {
      const bool ended = bash.err().size() == marks;
      output = bash.out().substr(seen);
      return ended && std::regex_match(output, expected);
    };
    if (!Eventually(finished, patience)) {
      Fail(absl::StrCat("$ ", step.command, "\nshould end, and print:\n", step.output,
                        "but printed:\n", output));
    }
    seen += output.size();
  }
}

}  // namespace zkgate::test
