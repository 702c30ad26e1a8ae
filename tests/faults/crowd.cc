#include <future>
#include <iostream>

#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "tests/faults/scale.h"
#include "tests/support/gateway.h"
#include "tests/support/native_client.h"
#include "tests/support/zookeeper.h"
#include "zkgate/client/members.h"

namespace zkgate::test {
namespace {

constexpr char kCrowd[] = "/services/crowd";

using Crowd = std::vector<std::optional<client::Registration>>;

Crowd JoinAll(const client::Client& client, int count) {
  constexpr int kThreads = 32;
  Crowd crowd(count);
  v1::Member member;
  member.set_address("app.example");
  std::array<std::future<void>, kThreads> threads;
  for (int first = 0; first < kThreads; ++first) {
    threads[first] = std::async(std::launch::async, [&, first] {
      for (int i = first; i < count; i += kThreads) {
        crowd[i] = client::Registration::Join(client, kCrowd, member).value();
      }
    });
  }
  for (auto& thread : threads) thread.get();
  return crowd;
}

void PrintCrowd(NativeClient& native, int count) {
  const std::vector<std::string> nodes = native.Children(kCrowd);
  if (std::ssize(nodes) != count) Fail(absl::StrFormat("ZooKeeper has %d members", nodes.size()));
  size_t bytes = 0;
  for (const std::string& node : nodes) bytes += sizeof(kCrowd) + node.size();
  std::cout << absl::StrFormat("their paths have %d bytes, in %d sessions", bytes,
                               native.Children("/zkgate").size())
            << std::endl;
}

// Writes until the nodes have gone, and returns the longest write. A lost connection throws.
absl::Duration WriteUntilGone(NativeClient& native, absl::Time deadline) {
  absl::Duration longest;
  for (; !native.Children("/zkgate").empty(); absl::SleepFor(absl::Milliseconds(50))) {
    const absl::Time start = Now();
    if (start > deadline) Fail("the gateway's sessions did not end");
    native.Set("/probe", "");
    longest = std::max(longest, Now() - start);
  }
  if (!native.Children(kCrowd).empty()) Fail("members outlived their gateway's sessions");
  return longest;
}

int64_t EpochOfANewWrite(NativeClient& native) {
  native.Set("/probe", "");
  return native.Get("/probe").value().mzxid >> 32;
}

}  // namespace

void KillCrowdedGateway(const Timing& timing, int count) {
  ZooKeeper zookeeper({.nodes = 3, .tick = timing.tick});
  NativeClient native(zookeeper.address());
  native.Create("/probe");
  const int64_t epoch = EpochOfANewWrite(native);
  Gateway gateway(zookeeper.address(), timing.GatewayFlags());

  absl::Time start = Now();
  Crowd crowd = JoinAll(
      client::Client::Connect({.gateways = gateway.address(), .lease = timing.lease}).value(),
      count);
  std::cout << absl::StrFormat("%d members joined in %.1f s\n", count,
                               absl::ToDoubleSeconds(Now() - start));
  PrintCrowd(native, count);

  start = Now();
  gateway.Kill();
  const std::jthread leaving([&] { crowd.clear(); });
  const absl::Duration longest = WriteUntilGone(native, start + timing.session_timeout + kPatience);
  if (EpochOfANewWrite(native) != epoch) Fail("the ensemble had an election");
  std::cout << absl::StrFormat(
                   "SIGKILL: the nodes were gone after %.1f s, with no election; the longest write "
                   "meanwhile took %.0f ms",
                   absl::ToDoubleSeconds(Now() - start), absl::ToDoubleMilliseconds(longest))
            << std::endl;

  for (int i = 0; i < zookeeper.size(); ++i) zookeeper.Kill(i);
  for (int i = 0; i < zookeeper.size(); ++i) zookeeper.Start(i);
  for (int i = 0; i < zookeeper.size(); ++i) {
    zookeeper.AwaitServing(i);
    if (!NativeClient(zookeeper.address(i)).Children(kCrowd).empty()) Fail("members came back");
  }
  std::cout << "every server restarted from its own log, and serves\n";
}

}  // namespace zkgate::test
