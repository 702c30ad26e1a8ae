#include "absl/strings/substitute.h"
#include "tests/e2e/fixture.h"
#include "tests/support/files.h"
#include "zkgate/client/lock.h"

namespace zkgate::test {
namespace {

// nginx in front of two gateways, with its defaults but for time, which runs twenty times as fast:
// its 60 s timeouts are 3 s, and the gateways' heartbeat is shortened to match. A third gateway,
// whose heartbeat is not, has a port of its own.
class BehindNginx : public EndToEnd {
 protected:
  BehindNginx() : nginx_({ZKGATE_NGINX, "-p", folder_.path(), "-c", WriteConfig()}) {
    if (!Eventually([&] { return IsServing(Connect(port_.address())); })) Fail(nginx_.err());
  }

  Gateway& StartUpstream() { return StartGateway({"--heartbeat=750ms", "--keepalive=2s"}); }

  std::string WriteConfig() const {
    return folder_.Write("nginx.conf",
                         absl::Substitute(R"(
daemon off;
master_process off;
pid nginx.pid;
error_log stderr info;
events {}
http {
  access_log off;
  client_body_temp_path temp;
  proxy_temp_path temp;
  fastcgi_temp_path temp;
  uwsgi_temp_path temp;
  scgi_temp_path temp;
  client_header_timeout 3s;
  client_body_timeout 3s;
  send_timeout 3s;
  keepalive_timeout 3750ms;
  grpc_read_timeout 3s;
  grpc_send_timeout 3s;
  upstream gateways {
    server $0 fail_timeout=1s;
    server $1 fail_timeout=1s;
  }
  server {
    listen $2 http2;
    location / { grpc_pass grpc://gateways; }
  }
  server {
    listen $3 http2;
    location / { grpc_pass grpc://$4; }
  }
}
)",
                                          first_.address(), second_.address(), port_.address(),
                                          silent_port_.address(), silent_.address()));
  }

  // Returns once nginx has cut a stream for its silence, which shows that its timeout has passed.
  void OutlastTimeout() {
    Holder silent(Connect(silent_port_.address()), {.name = "silent"});
    EXPECT_FALSE(silent.AwaitEnd().ok());
  }

  Gateway& first_ = StartUpstream();
  Gateway& second_ = StartUpstream();
  Gateway& silent_ = StartGateway({"--keepalive=1m"});
  const ReservedPort silent_port_;
  const TempDir folder_;
  const ReservedPort port_;
  const Process nginx_;
};

TEST_F(BehindNginx, StreamsThatRenewOrWatchOutlastItsTimeouts) {
  const Channel channel = Connect(port_.address());
  const client::Client client =
      client::Client::Connect({.gateways = port_.address(), .lease = absl::Seconds(4)}).value();
  client::Lock holder = client::Lock::Acquire(client, "a").value();
  const std::string node = OnlyChild("/locks/a");
  Waiter waiter(channel, {.name = "a", .lease = kLongLease});
  waiter.KeepRenewing();
  Holder unleased(channel, {.name = "b"});
  unleased.KeepRenewing();
  Member member(channel, {.service = "s", .id = "m", .lease = kLongLease});
  member.KeepRenewing();
  MembersStream watcher(channel, "s");
  watcher.AwaitIds({"m"});

  OutlastTimeout();
  OutlastTimeout();
  EXPECT_TRUE(holder.held());
  EXPECT_TRUE(zookeeper().Exists(node)) << "the holder had to resume";
  EXPECT_EQ(unleased.State(), LOCK_STATE_HELD);
  EXPECT_EQ(waiter.State(), LOCK_STATE_WAITING);
  EXPECT_EQ(holder.Release(), absl::OkStatus());
  waiter.Await(LOCK_STATE_HELD);
  member.Leave();
  watcher.AwaitIds({});
}

// nginx answers the gateway's pings itself, so only the lease can find a frozen client.
TEST_F(BehindNginx, AFrozenClientLosesWhatItHoldsAndKnowsOnWaking) {
  Process leased({ProgramPath("slow_holder"), port_.address(), "a"});
  leased.AwaitOut("ready");
  leased.Freeze();

  const Channel channel = Connect(first_.address());
  const Holder next(channel, {.name = "a"});
  MembersStream(channel, "a").AwaitIds({});
  leased.Write("\n");
  leased.Thaw();
  leased.AwaitOut("ready\nlost\n");
  EXPECT_TRUE(CheckToken(channel, "a", next.first.fencing_token()).value());
}

TEST_F(BehindNginx, AHolderMovesToTheGatewayThatIsLeft) {
  second_.Kill();
  const client::Client client = client::Client::Connect({.gateways = port_.address()}).value();
  const client::Lock holder = client::Lock::Acquire(client, "a").value();
  const std::string node = OnlyChild("/locks/a");
  second_.Start();
  second_.AwaitReady();

  first_.Kill();
  EXPECT_TRUE(Eventually([&] { return !zookeeper().Exists(node); }));
  EXPECT_TRUE(holder.held());
  EXPECT_TRUE(CheckToken(Connect(second_.address()), "a", holder.fencing_token()).value());
}

}  // namespace
}  // namespace zkgate::test
