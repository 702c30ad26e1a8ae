#include "client/ctl/nodes/shell.h"

#include <csignal>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "client/ctl/frame/output.h"
#include "client/ctl/frame/signals.h"
#include "client/ctl/nodes/completion.h"
#include "client/ctl/nodes/line_reader.h"
#include "client/ctl/nodes/node_command.h"

namespace zkgate::ctl {
namespace {

class UnwatchCommand : public Command {
 public:
  explicit UnwatchCommand(Jobs* jobs) : jobs_(*jobs) {}

  void Declare(Syntax& syntax) override {
    syntax.Argument("PATH", &path_, "The watched node. Without it, every watch ends");
  }

  Outcome Run(Context& /*context*/) override {
    if (path_) path_ = WithoutTrailingSlash(*path_);
    if (jobs_.Unwatch(path_) == 0 && path_) return absl::NotFoundError(*path_ + " is not watched");
    return kExitOk;
  }

 private:
  Jobs& jobs_;
  std::optional<std::string> path_;
};

class QuitCommand : public Command {
 public:
  explicit QuitCommand(bool* quit) : quit_(*quit) {}

  void Declare(Syntax& /*syntax*/) override {}

  Outcome Run(Context& /*context*/) override {
    quit_ = true;
    return kExitOk;
  }

 private:
  bool& quit_;
};

class Shell {
 public:
  Shell(Commands commands, Context& context, Jobs& jobs)
      : commands_(std::move(commands)),
        context_(context),
        jobs_(jobs),
        reader_(LineReader::Make(
            {.interrupted = [this] { return Interrupted(); },
             .has_news = [this] { return jobs_.notified(); },
             .print_news = [this] { jobs_.Update(context_.json()); },
             .complete =
                 [this](const std::vector<std::string>& before, const std::string& word) {
                   return Completions(commands_, context_, before, word);
                 }})) {
    commands_.Add<UnwatchCommand>("Shell", "unwatch", "End watches that -w began", &jobs_);
    commands_.Add<QuitCommand>("Shell", "quit", "Leave the shell, as Ctrl-D does", &quit_);
    commands_.Add<QuitCommand>("Shell", "exit", "The same as quit", &quit_);
  }

  int Run() {
    jobs_.EnterShell();
    if (reader_->interactive())
      Print("Type help for the commands, Tab to complete, quit to leave.\n");
    while (!quit_) {
      const std::optional<std::vector<std::string>> words = ReadWords();
      if (words && !words->empty()) Execute(*words);
      // Ctrl-C at a terminal ends only the line or the command.
      if (Interrupted() && signal_ == SIGINT && reader_->interactive()) {
        signal_ = 0;
      } else if (!words || signal_ != 0) {
        break;
      }
    }
    jobs_.Update(context_.json());
    jobs_.EndAll(context_.json());
    if (signal_ != 0) return kExitBySignal + signal_;
    return reader_->interactive() ? kExitOk : exit_code_;
  }

 private:
  bool Interrupted() {
    while (const std::optional<Signal> signal = signals_.Wait(absl::ZeroDuration())) {
      NoteSignal(signal->number);
    }
    return signal_ != 0;
  }

  void NoteSignal(int number) {
    if (signal_ == 0 || signal_ == SIGINT) signal_ = number;
  }

  // Nothing if it was interrupted or the input has ended.
  std::optional<std::vector<std::string>> ReadWords() {
    std::optional<std::string> line = reader_->Read("zkgate> ");
    if (!line) return std::nullopt;
    const absl::string_view text = absl::StripLeadingAsciiWhitespace(*line);
    if (text.empty() || text[0] == '#') return std::vector<std::string>();
    std::optional<std::vector<std::string>> words;
    while (!absl::StrContains(*line, '\0') && !(words = SplitWords(*line))) {
      const std::optional<std::string> more = reader_->Read("> ");
      if (!more) {
        if (!Interrupted()) Complain("the input ends inside a quote or after a backslash");
        return std::nullopt;
      }
      line = ContinueLine(*std::move(line), *more);
    }
    if (!words) Complain("a line has a NUL byte; give such data with --file");
    reader_->Remember(*line);
    return words.value_or(std::vector<std::string>());
  }

  void Complain(absl::string_view problem) {
    exit_code_ = Report(absl::InvalidArgumentError(problem), context_.json());
  }

  void Execute(const std::vector<std::string>& words) {
    const int exit_code = RunLine(commands_, context_, words);
    if (!quit_) exit_code_ = exit_code;
    if (exit_code == kExitBySignal + SIGINT && reader_->interactive()) Print("\n");
    // The command took the signal, and a script must not go on as if it had finished.
    for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
      if (exit_code == kExitBySignal + number && !reader_->interactive()) NoteSignal(number);
    }
  }

  Commands commands_;
  Context& context_;
  Jobs& jobs_;
  Signals signals_;
  const std::unique_ptr<LineReader> reader_;
  bool quit_ = false;
  int signal_ = 0;
  int exit_code_ = kExitOk;
};

}  // namespace

void AddNodeCommands(Commands& commands, Jobs& jobs) {
  AddNodeReadCommands(commands, jobs);
  AddNodeWriteCommands(commands, jobs);
}

Outcome RunShell(Commands commands, Context& context, Jobs& jobs) {
  return Shell(std::move(commands), context, jobs).Run();
}

}  // namespace zkgate::ctl
