#ifndef ZKGATE_TESTS_SIM_SUITES_PORT_CONTRACT_H_
#define ZKGATE_TESTS_SIM_SUITES_PORT_CONTRACT_H_

#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/sim/suites/rig.h"
#include "tests/sim/zookeeper/show.h"
#include "tests/support/wait.h"

namespace zkgate::sim {

// What the core may expect of a ZooKeeperPort. Every test runs on the simulator's fake and on the
// real driver with a real ZooKeeper, which is what keeps the fake honest. Paths are relative to a
// directory of the test's own.
class PortContract : public testing::TestWithParam<bool>, private core::ZooKeeperEvents {
 protected:
  using Code = core::ZkCode;
  using Mode = core::CreateMode;
  using Type = core::ZkRequest::Type;

  struct Session {
    core::ZooKeeperPort* port = nullptr;
    core::HandleId handle = 0;
    core::ZkConnection connection = {};
    bool connected = false;
    std::vector<std::string> events = {};  // All but replies and the first connection.
    std::map<uint64_t, core::ZkReply> replies = {};
  };

  PortContract() : rig_(GetParam() ? MakeRealRig(*this) : MakeFakeRig(*this)) {
    static int tests = 0;
    root_ = absl::StrCat("/contract-", ++tests);
    other_ = &Open(rig_->far());
    Write(*other_, {Create("")});
  }

  Rig& rig() { return *rig_; }
  // A session that no fault strikes.
  Session& other() { return *other_; }
  Session& Connect(absl::Duration timeout = absl::Minutes(1)) {
    return Open(rig_->near(), timeout);
  }

  core::ZkOp Create(const std::string& path, Mode mode = Mode::kPersistent) const {
    return {core::ZkOp::Type::kCreate, root_ + path, "", mode};
  }
  core::ZkOp Set(const std::string& path, std::string data, int version = core::kAnyVersion) const {
    return {core::ZkOp::Type::kSet, root_ + path, std::move(data), {}, version};
  }
  core::ZkOp Delete(const std::string& path, int version = core::kAnyVersion) const {
    return {core::ZkOp::Type::kDelete, root_ + path, "", {}, version};
  }
  core::ZkOp Check(const std::string& path, int version) const {
    return {core::ZkOp::Type::kCheck, root_ + path, "", {}, version};
  }

  uint64_t Submit(Session& session, core::ZkRequest request) {
    request.id = ++last_id_;
    if (request.type != Type::kMulti) request.path = root_ + request.path;
    session.port->Submit(session.handle, std::move(request));
    return last_id_;
  }
  core::ZkReply Await(Session& session, uint64_t id) {
    Run([&] { return session.replies.contains(id); });
    return session.replies.at(id);
  }
  core::ZkReply Ask(Session& session, Type type, const std::string& path, bool watch = false) {
    Submit(session, {.type = Type::kSync});
    return Await(session, Submit(session, {.type = type, .path = path, .watch = watch}));
  }
  core::ZkReply Write(Session& session, std::vector<core::ZkOp> ops) {
    return Await(session, Submit(session, {.type = Type::kMulti, .ops = std::move(ops)}));
  }
  bool Exists(const std::string& path) {
    return Ask(other(), Type::kExists, path).code == Code::kOk;
  }
  void AwaitGone(const std::string& path) {
    while (Ask(other(), Type::kExists, path, true).code == Code::kOk) {
      Run([this] { return !std::exchange(other().events, {}).empty(); });
    }
  }

  // Every event that is due by now, once.
  std::vector<std::string> TakeEvents(Session& session) {
    Ask(session, Type::kExists, "");
    return std::exchange(session.events, {});
  }
  std::string Relative(absl::string_view path) const {
    return std::string(absl::StripPrefix(path, root_));
  }
  void Run(absl::FunctionRef<bool()> done) {
    if (!rig_->RunUntil(done)) test::Fail("the port never did what the test waits for");
  }

 private:
  Session& Open(core::ZooKeeperPort& port, absl::Duration timeout = absl::Minutes(1)) {
    Session& session = sessions_[++last_id_] = {&port};
    port.Open(session.handle = last_id_, timeout);
    Run([&] { return session.connected; });
    session.events.clear();
    return session;
  }

  void OnConnected(core::HandleId handle, const core::ZkConnection& connection) override {
    sessions_.at(handle).connection = connection;
    sessions_.at(handle).connected = true;
    sessions_.at(handle).events.emplace_back("connected");
  }
  void OnDisconnected(core::HandleId handle) override {
    sessions_.at(handle).connected = false;
    sessions_.at(handle).events.emplace_back("disconnected");
  }
  void OnExpired(core::HandleId handle) override {
    sessions_.at(handle).events.emplace_back("expired");
  }
  void OnReply(core::HandleId handle, core::ZkReply reply) override {
    auto& replies = sessions_.at(handle).replies;
    EXPECT_TRUE(replies.empty() || replies.rbegin()->first < reply.id) << "a reply out of order";
    replies[reply.id] = std::move(reply);
  }
  void OnWatch(core::HandleId handle, core::WatchEvent event, const std::string& path) override {
    sessions_.at(handle).events.push_back(absl::StrCat(Show(event), " ", Relative(path)));
  }

  std::map<core::HandleId, Session> sessions_;
  std::unique_ptr<Rig> rig_;
  std::string root_;
  uint64_t last_id_ = 0;
  Session* other_ = nullptr;
};

}  // namespace zkgate::sim

#endif  // ZKGATE_TESTS_SIM_SUITES_PORT_CONTRACT_H_
