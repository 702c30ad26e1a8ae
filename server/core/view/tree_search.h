#ifndef ZKGATE_SERVER_CORE_VIEW_TREE_SEARCH_H_
#define ZKGATE_SERVER_CORE_VIEW_TREE_SEARCH_H_

#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "server/core/session/session.h"

namespace zkgate::core {

// Finds the directories under a root that have a child of some kind: the services that have a
// member, or the locks that have a claim. What ZooKeeper's ACLs hide is left out.
class TreeSearch {
 public:
  struct Kind {
    // Recognises by name alone those that a gateway wrote, which spares a read for each.
    bool (*is_own)(const std::string& name);
    bool (*matches)(const std::string& name, const Stat& stat);
  };
  // The names are relative to the root, and sorted.
  using Callback = std::function<void(const std::set<std::string>& names)>;

  TreeSearch(Session& session, std::string root, Kind kind, Callback done);
  void Stop() { reads_.clear(); }

 private:
  void Visit(const std::string& directory);
  void Examine(const std::string& directory, const std::string& name);
  void Found(const std::string& directory);
  void OnRead(const std::string& path);

  Session& session_;
  const std::string root_;
  const Kind kind_;
  const Callback done_;
  std::set<std::string> found_;
  std::map<std::string, Ticket> reads_;
};

}  // namespace zkgate::core

#endif  // ZKGATE_SERVER_CORE_VIEW_TREE_SEARCH_H_
