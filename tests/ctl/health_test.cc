// The health checks of `register`.

#include <atomic>
#include <thread>

#include "httplib.h"
#include "tests/ctl/fixture.h"
#include "tests/support/proxy.h"

namespace zkgate::test {
namespace {

using testing::HasSubstr;

// Answers /health with `status`, or while that is zero not at all.
class HealthServer {
 public:
  explicit HealthServer(int port) {
    server_.Get("/health", [this](const httplib::Request&, httplib::Response& response) {
      if (Eventually([this] { return status != 0; })) response.status = status;
      if (blips > 0 && ++requests_ % 2 == 0) {
        --blips;
        response.status = 500;
      }
    });
    server_.set_socket_options([](int socket) {
      const int on = 1;
      setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    });
    if (!server_.bind_to_port("127.0.0.1", port)) Fail("cannot listen");
    thread_ = std::jthread([this] { server_.listen_after_bind(); });
    if (!Eventually([this] { return server_.is_running(); })) Fail("cannot serve");
  }
  ~HealthServer() {
    status = 200;
    server_.stop();
  }

  std::atomic<int> status = 200;
  // So many failures are still to come, each between two passes.
  std::atomic<int> blips = 0;

 private:
  std::atomic<int> requests_ = 0;
  httplib::Server server_;
  std::jthread thread_;
};

class HealthTest : public CtlTest {
 protected:
  void Register(const std::string& address, const std::string& check,
                const std::string& timeout = "10s") {
    member_ = StartCtl({"register", "s", address, "--json", "--check", check,
                        "--check_interval=20ms", "--check_timeout", timeout});
  }

  // Waits until both `register` and ZooKeeper say so, and returns the cause.
  std::string AwaitStatus(const std::string& status) const {
    nlohmann::json said;
    const bool reached = Eventually([&] {
      const auto lines = JsonLines(member_->out());
      if (lines.empty() || lines.back()["state"] != status) return false;
      said = lines.back();
      return CtlJson({"members", "s"})["members"][0]["status"] == status;
    });
    if (!reached) Fail("the member was never " + status + ":\n" + member_->out() + member_->err());
    return said["cause"];
  }

  const ReservedPort port_;
  std::unique_ptr<Process> member_;
};

TEST_F(HealthTest, ATcpCheckDrainsTheMemberWhileNothingListens) {
  Register(port_.address(), "TCP");
  EXPECT_THAT(AwaitStatus("draining"), HasSubstr("refused"));
  EXPECT_EQ(JsonLines(member_->out()).size(), 1) << "it must not be up before its first pass";
  {
    const HealthServer server(port_.port());
    AwaitStatus("up");
  }
  AwaitStatus("draining");
}

TEST_F(HealthTest, AnHttpCheckFollowsTheStatus) {
  const ReservedPort unused;
  Register(unused.address(), "http://" + port_.address() + "/health");
  EXPECT_THAT(AwaitStatus("draining"), HasSubstr("cannot connect to " + port_.address()));
  HealthServer server(port_.port());
  AwaitStatus("up");
  server.status = 503;
  EXPECT_THAT(AwaitStatus("draining"), HasSubstr("503"));
  server.status = 204;
  AwaitStatus("up");
}

TEST_F(HealthTest, ALoneFailureDrainsNothing) {
  HealthServer server(port_.port());
  server.blips = 5;
  Register(port_.address(), "http:///health");
  ASSERT_TRUE(Eventually([&] { return server.blips == 0; }));
  AwaitStatus("up");
  EXPECT_EQ(JsonLines(member_->out()).size(), 1);
}

TEST_F(HealthTest, AServerThatHangsHasFailed) {
  HealthServer server(port_.port());
  server.status = 0;
  Register(port_.address(), "http:///health", "300ms");
  AwaitStatus("draining");
  server.status = 200;
  AwaitStatus("up");
}

TEST_F(HealthTest, AGrpcCheckFollowsTheHealthService) {
  Proxy link(zookeeper_.substr(0, zookeeper_.find('/')));
  const Gateway server(link.address());
  Register(server.address(), "grpc");
  AwaitStatus("up");
  link.Refuse();
  EXPECT_THAT(AwaitStatus("draining"), HasSubstr("not SERVING"));
  link.Heal();
  AwaitStatus("up");
}

TEST_F(HealthTest, AGrpcCheckAsksAboutTheNamedService) {
  Register(gateway_.address(), "grpc:///no.such.Service");
  EXPECT_THAT(AwaitStatus("draining"), HasSubstr("NOT_FOUND"));
}

}  // namespace
}  // namespace zkgate::test
