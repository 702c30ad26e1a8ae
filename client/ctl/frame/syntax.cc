#include "client/ctl/frame/syntax.h"

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"

namespace zkgate::ctl {

absl::Status ParseValue(const std::string& text, std::string* out) {
  *out = text;
  return absl::OkStatus();
}

absl::Status ParseValue(const std::string& text, int64_t* out) {
  if (absl::SimpleAtoi(text, out)) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat("\"", text, "\" is not a whole number"));
}

absl::Status ParseValue(const std::string& text, absl::Duration* out) {
  const std::string clean = absl::AsciiStrToLower(absl::StripAsciiWhitespace(text));
  const bool bare = clean.find_first_not_of("0123456789.") == std::string::npos;
  if (absl::ParseDuration(bare ? clean + "s" : clean, out) && *out >= absl::ZeroDuration()) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(
      absl::StrCat("\"", text, "\" is not a duration such as 500ms, 5s or 1h30m"));
}

void Syntax::Flag(std::string names, bool* out, std::string help) {
  parameters.push_back(
      {Kind::kFlag, std::move(names), "", std::move(help), [out](const std::string& /*text*/) {
         *out = true;
         return absl::OkStatus();
       }});
}

void Syntax::Repeated(std::string names, std::string value_name, std::vector<std::string>* out,
                      std::string help) {
  parameters.push_back({Kind::kRepeated, std::move(names), std::move(value_name), std::move(help),
                        [out](const std::string& text) {
                          out->push_back(text);
                          return absl::OkStatus();
                        }});
}

}  // namespace zkgate::ctl
