#include "client/ctl/nodes/tree.h"

#include <utility>

#include "absl/strings/str_cat.h"

namespace zkgate::ctl {

absl::StatusOr<std::vector<std::string>> ListTree(const std::string& root, ChildLister list) {
  std::vector<std::string> paths = {root};
  for (std::vector<std::string> stack = {root}; !stack.empty();) {
    const std::string directory = std::move(stack.back());
    stack.pop_back();
    const absl::StatusOr<std::vector<TreeChild>> children = list(directory);
    if (absl::IsNotFound(children.status()) && directory != root) continue;
    if (!children.ok()) return children.status();
    std::vector<std::string> below;
    for (const TreeChild& child : *children) {
      paths.push_back(absl::StrCat(directory == "/" ? "" : directory, "/", child.name));
      if (child.may_have_children) below.push_back(paths.back());
    }
    stack.insert(stack.end(), below.rbegin(), below.rend());
  }
  return paths;
}

}  // namespace zkgate::ctl
