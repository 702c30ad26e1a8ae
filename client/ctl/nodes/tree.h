#ifndef ZKGATE_CLIENT_CTL_NODES_TREE_H_
#define ZKGATE_CLIENT_CTL_NODES_TREE_H_

#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"

namespace zkgate::ctl {

struct TreeChild {
  std::string name;
  bool may_have_children = true;
};
using ChildLister = absl::FunctionRef<absl::StatusOr<std::vector<TreeChild>>(const std::string&)>;

// The paths of a tree in zkCli's order: a node's children, and then what is under each of them. A
// node below the root that `list` does not find is passed over.
absl::StatusOr<std::vector<std::string>> ListTree(const std::string& root, ChildLister list);

}  // namespace zkgate::ctl

#endif  // ZKGATE_CLIENT_CTL_NODES_TREE_H_
