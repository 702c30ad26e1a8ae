#ifndef ZKGATE_TESTS_NODES_FIXTURE_H_
#define ZKGATE_TESTS_NODES_FIXTURE_H_

#include <algorithm>
#include <list>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tests/e2e/fixture.h"
#include "tests/support/zookeeper.h"
#include "zkgate/client/lock.h"
#include "zkgate/client/nodes.h"

namespace zkgate::test {

using client::Nodes;
using client::Transaction;

// Every value of a byte, which is not UTF-8.
inline std::string EveryByte() {
  std::string bytes;
  for (int i = 0; i < 256; ++i) bytes += static_cast<char>(i);
  return bytes;
}

template <typename T>
T Must(absl::StatusOr<T> result) {
  if (!result.ok()) Fail(result.status().ToString());
  return *std::move(result);
}

inline void Must(const absl::Status& status) {
  if (!status.ok()) Fail(status.ToString());
}

// A gateway with a chroot of its own, which reaches ZooKeeper through link().
class NodesTest : public EndToEnd {
 protected:
  // It outwaits any stall of a loaded machine.
  static client::Client ClientOf(const std::string& gateways) {
    return Must(client::Client::Connect(
        {.gateways = gateways, .lease = kLongLease, .answer_timeout = kPatience}));
  }

  Gateway& StartBehindLink(std::vector<std::string> flags = {}) {
    if (flags.empty() || flags.front() != kShortSession) flags.emplace_back("--session_timeout=2m");
    return linked_.emplace_back(link().address() + chroot(), flags);
  }

  // Makes `count` children, quickly.
  void Populate(const std::string& directory, int count) const {
    Must(nodes_.Create(directory, "", {.parents = true}));
    for (int made = 0; made < count;) {
      Transaction batch;
      for (int i = 0; i < 500 && made < count; ++i) {
        batch.Create(absl::StrCat(directory, "/n", made++));
      }
      Must(nodes_.Commit(batch));
    }
  }

  std::string DataOf(const std::string& path) { return zookeeper().Get(path).value().data; }

  // Whether the gateways come to keep nothing for ephemeral nodes.
  [[nodiscard]] bool ReceiptsGo() {
    return Eventually([&] {
      return std::ranges::none_of(zookeeper().Children("/zkgate"), [](const std::string& name) {
        return name.starts_with("node-");
      });
    });
  }

  std::list<Gateway> linked_;
  Gateway& server_ = StartBehindLink();
  const client::Client client_ = ClientOf(server_.address());
  const Nodes nodes_{client_};
};

}  // namespace zkgate::test

#endif  // ZKGATE_TESTS_NODES_FIXTURE_H_
