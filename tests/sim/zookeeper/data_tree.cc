#include "tests/sim/zookeeper/data_tree.h"

#include <algorithm>
#include <cstddef>
#include <map>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"

namespace zkgate::sim {
namespace {

using core::CreateMode;
using core::ZkCode;
using core::ZkOp;

// The tree as the earlier ops of a multi have left it.
class Draft {
 public:
  explicit Draft(const DataTree& tree) : tree_(tree) {}

  ZkCode Decide(int64_t session, const ZkOp& op, Change& change) {
    if (op.type == ZkOp::Type::kCreate) return Create(session, op, change);
    if (!IsLegalPath(op.path)) return ZkCode::kRejected;
    Record& node = At(op.path);
    if (!node.exists) return ZkCode::kNoNode;
    if (op.version != core::kAnyVersion && op.version != node.version) return ZkCode::kBadVersion;
    if (op.type == ZkOp::Type::kSet) {
      ++node.version;
      change = {.type = Change::Type::kSet, .path = op.path, .data = op.data};
    } else if (op.type == ZkOp::Type::kDelete) {
      if (op.path == "/") return ZkCode::kRejected;
      if (node.children > 0) return ZkCode::kNotEmpty;
      node = {};
      --At(ParentOf(op.path)).children;
      change = {.type = Change::Type::kDelete, .path = op.path};
    }
    return ZkCode::kOk;
  }

 private:
  struct Record {
    bool exists = false;
    bool ephemeral = false;
    int32_t version = 0;
    int32_t creates = 0;
    size_t children = 0;
  };

  ZkCode Create(int64_t session, const ZkOp& op, Change& change) {
    Record& parent = At(ParentOf(op.path));
    if (!parent.exists) return ZkCode::kNoNode;
    std::string path = op.path;
    if (op.mode == CreateMode::kPersistentSequential ||
        op.mode == CreateMode::kEphemeralSequential) {
      absl::StrAppendFormat(&path, "%010d", parent.creates);
    }
    if (!IsLegalPath(path)) return ZkCode::kRejected;
    Record& node = At(path);
    if (node.exists) return ZkCode::kNodeExists;
    if (parent.ephemeral) return ZkCode::kEphemeralParent;
    node.exists = true;
    node.ephemeral =
        op.mode == CreateMode::kEphemeral || op.mode == CreateMode::kEphemeralSequential;
    ++parent.children;
    // The counter wraps within a multi, though the tree never stores the wrapped value.
    parent.creates = static_cast<int32_t>(int64_t{parent.creates} + 1);
    change = {.type = Change::Type::kCreate,
              .path = path,
              .data = op.data,
              .owner = node.ephemeral ? session : 0,
              .container = op.mode == CreateMode::kContainer,
              .parent_creates = parent.creates};
    return ZkCode::kOk;
  }

  Record& At(absl::string_view path) {
    const auto [it, added] = records_.try_emplace(std::string(path));
    if (const DataTree::Node* node = added ? tree_.Find(path) : nullptr) {
      it->second = {true, node->stored.ephemeral_owner != 0, node->stored.version, node->creates,
                    node->children.size()};
    }
    return it->second;
  }

  const DataTree& tree_;
  std::map<std::string, Record> records_;
};

// Takes one character off `text`. Java reads anything that is not one UTF-16 unit as illegal.
bool TakeLegalCharacter(absl::string_view& text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) {
    text.remove_prefix(1);
    return lead >= 0x20 && lead != 0x7f;
  }
  const size_t size = lead < 0xe0 ? 2 : 3;
  if (lead < 0xc2 || lead >= 0xf0 || text.size() < size) return false;
  uint32_t point = lead & (size == 2 ? 0x1fU : 0x0fU);
  for (const char byte : text.substr(1, size - 1)) {
    if ((byte & 0xc0) != 0x80) return false;
    point = point << 6 | (byte & 0x3f);
  }
  text.remove_prefix(size);
  return point >= (size == 2 ? 0xa0U : 0x800U) && (point < 0xd800 || point > 0xf8ff) &&
         point < 0xfff0;
}

}  // namespace

absl::string_view ParentOf(absl::string_view path) {
  return path.substr(0, std::max<size_t>(path.rfind('/'), 1));
}

absl::string_view NameOf(absl::string_view path) { return path.substr(path.rfind('/') + 1); }

bool IsLegalPath(absl::string_view path) {
  if (path == "/") return true;
  if (path.empty() || path[0] != '/') return false;
  for (absl::string_view segment : absl::StrSplit(path.substr(1), '/')) {
    if (segment.empty() || segment == "." || segment == "..") return false;
    while (!segment.empty()) {
      if (!TakeLegalCharacter(segment)) return false;
    }
  }
  return true;
}

core::Stat DataTree::Node::stat() const {
  core::Stat stat = stored;
  stat.data_length = static_cast<int32_t>(data.size());
  stat.num_children = static_cast<int32_t>(children.size());
  stat.cversion = static_cast<int32_t>(int64_t{creates} * 2 - stat.num_children);
  return stat;
}

DataTree::DataTree() { nodes_["/"]; }

const DataTree::Node* DataTree::Find(absl::string_view path) const {
  const auto it = nodes_.find(path);
  return it == nodes_.end() ? nullptr : &it->second;
}

std::vector<std::string> DataTree::Paths() const {
  std::vector<std::string> paths = {""};
  for (size_t i = 0; i < paths.size(); ++i) {
    for (const std::string& child : Find(i == 0 ? "/" : paths[i])->children) {
      paths.push_back(absl::StrCat(paths[i], "/", child));
    }
  }
  paths.erase(paths.begin());
  return paths;
}

Transaction DataTree::Prepare(int64_t session, const std::vector<ZkOp>& ops) const {
  Transaction transaction = {.session = session, .changes = std::vector<Change>(ops.size())};
  Draft draft(*this);
  for (size_t i = 0; i < ops.size(); ++i) {
    const ZkCode code = draft.Decide(session, ops[i], transaction.changes[i]);
    if (code != ZkCode::kOk) return {.session = session, .code = code, .culprit = i};
  }
  return transaction;
}

void DataTree::Apply(const Change& change, const Transaction& transaction) {
  const int64_t zxid = transaction.zxid;
  if (change.type == Change::Type::kSet) {
    Node& node = nodes_.at(change.path);
    node.data = change.data;
    node.stored.mzxid = zxid;
    node.stored.mtime = transaction.time_ms;
    ++node.stored.version;
  } else if (change.type == Change::Type::kCreate) {
    Node& node = nodes_[change.path];
    node.data = change.data;
    node.container = change.container;
    node.stored = {zxid, zxid, zxid, transaction.time_ms, transaction.time_ms, change.owner};
    Node& parent = nodes_.at(ParentOf(change.path));
    parent.children.emplace(NameOf(change.path));
    if (change.parent_creates > parent.creates) {
      parent.creates = change.parent_creates;
      parent.stored.pzxid = zxid;
    }
  } else if (change.type == Change::Type::kDelete) {
    nodes_.erase(change.path);
    Node& parent = nodes_.at(ParentOf(change.path));
    parent.children.erase(std::string(NameOf(change.path)));
    parent.stored.pzxid = zxid;
  }
}

}  // namespace zkgate::sim
