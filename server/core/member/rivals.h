#ifndef ZKGATE_SERVER_CORE_MEMBER_RIVALS_H_
#define ZKGATE_SERVER_CORE_MEMBER_RIVALS_H_

#include <functional>
#include <string>
#include <vector>

#include "server/core/base/shared_runs.h"
#include "server/core/format/member_name.h"
#include "server/core/session/session.h"

namespace zkgate::core {

// The nodes that have one member id.
struct Rivals {
  struct Node {
    MemberRank rank;
    uint32_t instance = 0;
    bool ephemeral = false;
    std::string path;
  };

  ZkCode code = ZkCode::kOk;
  std::vector<Node> nodes;  // The newest first.
  size_t children = 0;      // Of the whole directory.
};

// Each registration creates its node first and looks afterwards, so of two that race at least one
// sees the other, and they agree on which is newer.
class RivalFinder {
 public:
  explicit RivalFinder(Context& context) : runs_(context) {}

  [[nodiscard]] Ticket Find(Session& session, const std::string& directory, const std::string& id,
                            std::function<void(const Rivals&)> done);

 private:
  SharedRuns<Rivals> runs_;
};

}  // namespace zkgate::core

#endif  // ZKGATE_SERVER_CORE_MEMBER_RIVALS_H_
