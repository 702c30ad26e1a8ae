#include "tests/bench/kill_notice.h"

#include <csignal>

#include "tests/support/files.h"
#include "tests/support/process.h"
#include "tests/support/streams.h"

namespace zkgate::bench {

absl::Duration TimeKilledHolder(const std::string& gateway) {
  const test::Process holder({test::ProgramPath("unleased_client"), gateway, "lock", "killed"});
  holder.AwaitOut("ready");
  test::LockStream waiter(test::Connect(gateway));
  waiter.Acquire({.name = "killed"});
  waiter.Await(v1::LOCK_STATE_WAITING);
  const absl::Time killed = test::Now();
  holder.Signal(SIGKILL);
  waiter.Await(v1::LOCK_STATE_HELD);
  return waiter.awaited_at() - killed;
}

absl::Duration TimeKilledMember(const std::string& gateway) {
  const test::Process member({test::ProgramPath("unleased_client"), gateway, "member", "killed"});
  member.AwaitOut("ready");
  test::MembersStream watcher(test::Connect(gateway), "killed");
  watcher.AwaitIds({"unleased"});
  const absl::Time killed = test::Now();
  member.Signal(SIGKILL);
  watcher.AwaitIds({});
  return watcher.awaited_at() - killed;
}

}  // namespace zkgate::bench
