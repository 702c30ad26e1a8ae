#include "server/core/view/tree_search.h"

#include <utility>

#include "server/core/base/paths.h"

namespace zkgate::core {

TreeSearch::TreeSearch(Session& session, std::string root, Kind kind, Callback done)
    : session_(session), root_(std::move(root)), kind_(kind), done_(std::move(done)) {
  reads_[root_] = session_.Sync([this](const ZkReply& /*reply*/) { Visit(root_); });
}

void TreeSearch::Visit(const std::string& directory) {
  reads_[directory] = session_.List(directory, [this, directory](const ZkReply& reply) {
    for (const std::string& name : reply.children) {
      kind_.is_own(name) ? Found(directory) : Examine(directory, name);
    }
    OnRead(directory);
  });
}

void TreeSearch::Examine(const std::string& directory, const std::string& name) {
  const std::string path = JoinPath(directory, name);
  reads_[path] = session_.Exists(path, [this, directory, name, path](const ZkReply& reply) {
    if (reply.code == ZkCode::kOk && kind_.matches(name, reply.stat)) Found(directory);
    reply.stat.num_children > 0 ? Visit(path) : OnRead(path);
  });
}

void TreeSearch::Found(const std::string& directory) {
  if (directory != root_) found_.insert(directory.substr(JoinPath(root_, "").size()));
}

void TreeSearch::OnRead(const std::string& path) {
  reads_.erase(path);
  if (reads_.empty()) done_(found_);
}

}  // namespace zkgate::core
