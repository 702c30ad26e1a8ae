#include <atomic>
#include <random>
#include <thread>

#include "absl/strings/str_cat.h"
#include "tests/client/fixture.h"
#include "tests/support/proxy.h"
#include "zkgate/client/members.h"

namespace zkgate::client {
namespace {

TEST_F(ClientTest, ManyLocksAndMembersOfOneClientOutliveARestartOfEveryGateway) {
  constexpr size_t kCount = 100;
  test::Gateway other = NewGateway();
  const Client client = Connect(gateway_.address() + "," + other.address());
  std::vector<Lock> locks;
  std::vector<Registration> members;
  for (size_t i = 0; i < kCount; ++i) {
    locks.push_back(Must(Lock::Acquire(client, absl::StrCat(name_, "/", i))));
    members.push_back(Must(Registration::Join(client, name_, MemberAt(absl::StrCat(i)))));
  }
  std::atomic<int> short_lists = 0;
  const MemberWatch watch = Must(MemberWatch::Start(client, name_, [&](const MemberList& list) {
    short_lists += list.members.size() != kCount;
  }));

  for (const bool kill : {false, true}) {
    for (test::Gateway* gateway : {&gateway_, &other}) {
      if (kill) {
        gateway->Kill();
      } else {
        EXPECT_EQ(gateway->Stop(), 0);
      }
      // An update is confirmed only once the member has moved.
      for (Registration& member : members) {
        ASSERT_TRUE(Eventually([&] { return member.SetDraining(kill).ok(); }));
      }
      gateway->Start();
      gateway->AwaitReady();
    }
  }
  for (size_t i = 0; i < kCount; ++i) {
    // A lock that had been left on a dead gateway could not be released.
    EXPECT_EQ(locks[i].Release(), absl::OkStatus());
    EXPECT_FALSE(Must(client.CheckToken(absl::StrCat(name_, "/", i), locks[i].fencing_token())));
  }
  EXPECT_EQ(short_lists, 0);
}

// Every way to start and end a claim, racing with broken connections.
TEST_F(ClientTest, HoldersNeverOverlapWhileConnectionsAreReset) {
  test::Proxy link(gateway_.address());
  const Client client = Must(Client::Connect({.gateways = link.address(), .connections = 2}));
  Must(client.ListLocks());
  std::atomic<int64_t> newest_token = 0;
  std::atomic<int> grants = 0;
  const auto contend = [&](const std::stop_token& stop, int seed) {
    std::mt19937 random(seed);
    while (!stop.stop_requested()) {
      LockOptions options = {.lease = absl::Milliseconds(300), .cancel = stop};
      if (random() % 2 == 0) options.timeout = absl::Milliseconds(random() % 5);
      if (random() % 2 == 0) options.on_change = [](const LockInfo&) {};
      absl::StatusOr<Lock> lock = Lock::Acquire(client, name_, options);
      if (!lock.ok()) continue;
      // Read first: if the lock is still held afterwards, no later grant can have been seen.
      int64_t before = newest_token;
      if (lock->held()) {
        EXPECT_LT(before, lock->fencing_token());
        newest_token.compare_exchange_strong(before, lock->fencing_token());
      }
      if (++grants % 50 == 0) link.Reset();
      if (random() % 2 == 0) lock->Release().IgnoreError();
    }
  };
  std::vector<std::jthread> threads(8);
  for (size_t i = 0; i < threads.size(); ++i) threads[i] = std::jthread(contend, i);
  EXPECT_TRUE(Eventually([&] { return grants >= 400; }));
}

}  // namespace
}  // namespace zkgate::client
