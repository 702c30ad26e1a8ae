#ifndef ZKGATE_SERVER_CORE_MEMBER_RIVALS_H_
#define ZKGATE_SERVER_CORE_MEMBER_RIVALS_H_

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "server/core/format/member_name.h"
#include "server/core/session/session.h"

namespace zkgate::core {

// The other nodes that have a member's id.
struct Rivals {
  ZkCode code = ZkCode::kOk;
  std::optional<MemberRank> newer;  // The highest that outranks ours.
  uint32_t newer_instance = 0;
  std::vector<std::string> older;  // The paths of the ephemeral ones that ours outranks.
  size_t children = 0;             // Of the whole directory.
};

// Each registration creates its node first and looks afterwards, so of two that race at least one
// sees the other, and they agree on which is newer.
[[nodiscard]] Ticket FindRivals(Session& session, const std::string& directory,
                                const std::string& own_name, MemberRank own_rank,
                                std::function<void(const Rivals&)> done);

}  // namespace zkgate::core

#endif  // ZKGATE_SERVER_CORE_MEMBER_RIVALS_H_
