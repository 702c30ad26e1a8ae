// A command's arguments as data, so that only one file has to compile CLI11.

#ifndef ZKGATE_CLIENT_CTL_FRAME_SYNTAX_H_
#define ZKGATE_CLIENT_CTL_FRAME_SYNTAX_H_

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/time/time.h"

namespace zkgate::ctl {

// The types that an argument can have. Numbers and durations may have spaces around them and any
// letter case. A duration is never negative, and a bare number is seconds.
absl::Status ParseValue(const std::string& text, std::string* out);
absl::Status ParseValue(const std::string& text, int64_t* out);
absl::Status ParseValue(const std::string& text, absl::Duration* out);
template <typename T>
absl::Status ParseValue(const std::string& text, std::optional<T>* out) {
  return ParseValue(text, &out->emplace());
}

// Each method binds an argument to a variable, which keeps its value if the argument is absent.
// `names` are as in "-w,--watch".
struct Syntax {
  enum class Kind { kFlag, kOption, kRepeated, kArgument, kOptionalArgument };

  struct Parameter {
    Kind kind;
    std::string names;
    std::string value_name;
    std::string help;
    std::function<absl::Status(const std::string&)> set;
  };

  void Flag(std::string names, bool* out, std::string help);

  template <typename T>
  void Option(std::string names, std::string value_name, T* out, std::string help) {
    parameters.push_back(
        {Kind::kOption, std::move(names), std::move(value_name), std::move(help), Setter(out)});
  }

  // An option that may be given many times, with one value each.
  void Repeated(std::string names, std::string value_name, std::vector<std::string>* out,
                std::string help);

  // Positional arguments, in order. One that is bound to a std::optional may be left out.
  template <typename T>
  void Argument(std::string name, T* out, std::string help) {
    parameters.push_back({Kind::kArgument, std::move(name), "", std::move(help), Setter(out)});
  }
  template <typename T>
  void Argument(std::string name, std::optional<T>* out, std::string help) {
    parameters.push_back(
        {Kind::kOptionalArgument, std::move(name), "", std::move(help), Setter(out)});
  }

  // At most one of these options may be given. Each is named by one of its names.
  void AtMostOne(std::vector<std::string> names) { exclusive.push_back(std::move(names)); }

  std::vector<Parameter> parameters;
  std::vector<std::vector<std::string>> exclusive;
  // If set, it gets the words after "--" untouched. Otherwise "--" only ends the options.
  std::vector<std::string>* command = nullptr;
  // The end of the command's help: what it does, and an example.
  std::string details;

 private:
  template <typename T>
  static auto Setter(T* out) {
    return [out](const std::string& text) { return ParseValue(text, out); };
  }
};

}  // namespace zkgate::ctl

#endif  // ZKGATE_CLIENT_CTL_FRAME_SYNTAX_H_
