#include "server/core/member/rivals.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "absl/strings/match.h"
#include "server/core/base/paths.h"

namespace zkgate::core {
namespace {

class RivalSearch : public std::enable_shared_from_this<RivalSearch> {
 public:
  RivalSearch(Session& session, std::string directory, std::string own_name, MemberRank own_rank,
              std::function<void(const Rivals&)> done)
      : session_(session),
        directory_(std::move(directory)),
        own_name_(std::move(own_name)),
        own_rank_(own_rank),
        done_(std::move(done)) {
    List();
  }

 private:
  void List() {
    rivals_ = {};
    reads_ = {session_.List(directory_, [this](const ZkReply& reply) { OnListing(reply); })};
    reads_left_ = 1;
  }

  void OnListing(const ZkReply& reply) {
    const auto& names = reply.children;
    rivals_.code = reply.code == ZkCode::kNoNode ? ZkCode::kOk : reply.code;
    rivals_.children = names.size();
    const std::string id = MemberId(own_name_);
    if (std::binary_search(names.begin(), names.end(), id) && MemberId(id) == id) Examine(id);
    const std::string prefix = MemberPrefix(id);
    for (auto name = std::lower_bound(names.begin(), names.end(), prefix);
         name != names.end() && absl::StartsWith(*name, prefix); ++name) {
      if (*name != own_name_ && MemberId(*name) == id) Examine(*name);
    }
    OnRead();
  }

  void Examine(const std::string& name) {
    ++reads_left_;
    const std::string path = JoinPath(directory_, name);
    reads_.push_back(session_.Exists(path, [this, name, path](const ZkReply& reply) {
      // It may have been resumed under another name.
      if (reply.code == ZkCode::kNoNode) return List();
      if (reply.code == ZkCode::kOk && IsMember(reply.stat)) {
        const MemberRank rank = RankOf(name, reply.stat.czxid);
        if (rank > rivals_.newer.value_or(own_rank_)) {
          rivals_.newer = rank;
          rivals_.newer_instance = ParseMemberName(name).value_or(MemberName{}).nonce >> 32;
        }
        if (rank < own_rank_ && reply.stat.ephemeral_owner != 0) rivals_.older.push_back(path);
      }
      OnRead();
    }));
  }

  void OnRead() {
    const auto self = shared_from_this();  // The callback may drop the ticket.
    if (--reads_left_ == 0) done_(rivals_);
  }

  Session& session_;
  const std::string directory_;
  const std::string own_name_;
  const MemberRank own_rank_;
  const std::function<void(const Rivals&)> done_;
  Rivals rivals_;
  std::vector<Ticket> reads_;
  size_t reads_left_ = 0;
};

}  // namespace

Ticket FindRivals(Session& session, const std::string& directory, const std::string& own_name,
                  MemberRank own_rank, std::function<void(const Rivals&)> done) {
  return std::make_shared<RivalSearch>(session, directory, own_name, own_rank, std::move(done));
}

}  // namespace zkgate::core
