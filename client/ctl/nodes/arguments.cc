#include "client/ctl/nodes/arguments.h"

#include <cerrno>
#include <cstdio>
#include <limits>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"

namespace zkgate::ctl {

void DataArgument::Declare(Syntax& syntax) {
  syntax.Argument("DATA", &text_, "The node's data. Put -- before data that starts with -");
  syntax.Option("-f,--file", "FILE", &file_, "Take the data from a file, or with - from stdin");
}

absl::StatusOr<std::string> DataArgument::Read() const {
  if (!file_) return text_.value_or("");
  if (text_) return absl::InvalidArgumentError("give DATA or --file, not both");
  const auto failure = [this] {
    return absl::InvalidArgumentError(
        absl::ErrnoToStatus(errno, "cannot read " + *file_).message());
  };
  std::FILE* file = *file_ == "-" ? stdin : std::fopen(file_->c_str(), "rbe");
  if (file == nullptr) return failure();
  const absl::Cleanup close = [file] {
    file == stdin ? std::clearerr(file) : void(std::fclose(file));
  };
  // No gateway takes this much, and the file may have no end.
  constexpr size_t kTooMuch = size_t{1} << 20;
  std::string data(kTooMuch, '\0');
  data.resize(std::fread(data.data(), 1, data.size(), file));
  if (std::ferror(file) != 0) return failure();
  if (data.size() < kTooMuch) return data;
  return absl::ResourceExhaustedError(absl::StrCat(
      *file_, " has 1 MiB or more, which is over the limit for a node (--max_node_bytes)"));
}

void VersionArgument::Declare(Syntax& syntax) {
  syntax.Option("-v,--if-version", "VERSION", &version_, "Only if the node's dataVersion is this");
}

absl::StatusOr<int32_t> VersionArgument::Read() const {
  if (version_ >= -1 && version_ <= std::numeric_limits<int32_t>::max()) {
    return static_cast<int32_t>(version_);
  }
  return absl::InvalidArgumentError("-v must be from 0 to 2147483647, or -1 for any version");
}

}  // namespace zkgate::ctl
