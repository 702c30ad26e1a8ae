#ifndef ZKGATE_TESTS_SIM_ZOOKEEPER_DATA_TREE_H_
#define ZKGATE_TESTS_SIM_ZOOKEEPER_DATA_TREE_H_

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "absl/container/node_hash_map.h"
#include "absl/strings/string_view.h"
#include "server/core/zookeeper_port.h"

namespace zkgate::sim {

// One effect of a transaction, with nothing left to decide.
struct Change {
  enum class Type { kCreate, kDelete, kSet, kNone };

  Type type = Type::kNone;
  std::string path = {};
  std::string data = {};
  int64_t owner = 0;
  bool container = false;
  int32_t parent_creates = 0;  // The parent's sequence counter after a create.
};

struct Transaction {
  enum class Cause { kRequest, kOpen, kClose, kExpiry, kSweep, kOutsider };

  Cause cause = Cause::kRequest;
  int64_t session = 0;
  int64_t zxid = 0;
  int64_t time_ms = 0;
  // A refused write takes a zxid too, and has no changes.
  core::ZkCode code = core::ZkCode::kOk;
  size_t culprit = 0;
  std::vector<Change> changes = {};
};

absl::string_view ParentOf(absl::string_view path);
absl::string_view NameOf(absl::string_view path);
// ZooKeeper's own rule, written here so that the product's version has something to answer to.
bool IsLegalPath(absl::string_view path);

// One copy of the znodes.
class DataTree {
 public:
  struct Node {
    std::string data;
    core::Stat stored;
    int32_t creates = 0;
    bool container = false;
    std::set<std::string> children;

    core::Stat stat() const;
  };

  DataTree();

  const Node* Find(absl::string_view path) const;
  // Every path but the root, parents first.
  std::vector<std::string> Paths() const;

  // Decides what `ops` would do, all or none of them.
  Transaction Prepare(int64_t session, const std::vector<core::ZkOp>& ops) const;
  void Apply(const Change& change, const Transaction& transaction);

 private:
  absl::node_hash_map<std::string, Node> nodes_;  // Never iterated: its order is not repeatable.
};

}  // namespace zkgate::sim

#endif  // ZKGATE_TESTS_SIM_ZOOKEEPER_DATA_TREE_H_
