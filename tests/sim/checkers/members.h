// The record of every member: what ZooKeeper truly has, and what clients asked for.

#ifndef ZKGATE_TESTS_SIM_CHECKERS_MEMBERS_H_
#define ZKGATE_TESTS_SIM_CHECKERS_MEMBERS_H_

#include <deque>
#include <map>
#include <string>
#include <vector>

#include "tests/sim/checkers/history.h"
#include "tests/sim/zookeeper/data_tree.h"

namespace zkgate::sim {

struct Service;
struct World;

// One member, from its first join to its end.
struct Registration {
  Service& service;
  std::string id;  // Empty for a native member, whose id is its node's name.
  bool leased;
  bool shares_id;
  Nanos first_sent{};
  // When a gateway may last have taken it for a new member: a join with no token was under way.
  Nanos last_new_join = kNever;
  bool confirmed = false;
  bool left = false;  // Its client has left or died.
};

struct Service {
  struct Node {
    std::string id;
    int64_t stamp;
  };

  std::string name;
  std::string path;
  std::map<std::string, Node> nodes = {};  // By path.
  History history = {};

  std::vector<int64_t> StampsOf(const std::string& id) const;
};

class Members {
 public:
  explicit Members(World& world);

  std::deque<Service>& services() { return services_; }
  const std::deque<Registration>& registrations() const { return registrations_; }
  Registration& Add(Registration registration);

  // An address that no other version of any member has.
  std::string NewAddress(Registration& registration);
  static int64_t StampIn(const std::string& text);
  const Registration& OwnerOf(int64_t stamp) const { return *stamps_.at(stamp - 1); }

  void OnCommit(const Transaction& transaction);

 private:
  World& world_;
  std::deque<Service> services_;
  std::deque<Registration> registrations_;
  std::vector<Registration*> stamps_;
};

}  // namespace zkgate::sim

#endif  // ZKGATE_TESTS_SIM_CHECKERS_MEMBERS_H_
