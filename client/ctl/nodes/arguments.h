#ifndef ZKGATE_CLIENT_CTL_NODES_ARGUMENTS_H_
#define ZKGATE_CLIENT_CTL_NODES_ARGUMENTS_H_

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "client/ctl/frame/syntax.h"

namespace zkgate::ctl {

// A node's data, from the command line or from a file.
class DataArgument {
 public:
  void Declare(Syntax& syntax);
  bool given() const { return text_ || file_; }
  // Empty if it was not given.
  absl::StatusOr<std::string> Read() const;

 private:
  std::optional<std::string> text_;
  std::optional<std::string> file_;
};

class VersionArgument {
 public:
  void Declare(Syntax& syntax);
  absl::StatusOr<int32_t> Read() const;

 private:
  int64_t version_ = -1;
};

}  // namespace zkgate::ctl

#endif  // ZKGATE_CLIENT_CTL_NODES_ARGUMENTS_H_
