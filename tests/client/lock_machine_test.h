#ifndef ZKGATE_TESTS_CLIENT_LOCK_MACHINE_TEST_H_
#define ZKGATE_TESTS_CLIENT_LOCK_MACHINE_TEST_H_

#include "absl/strings/str_cat.h"
#include "client/src/lock_machine.h"
#include "tests/client/fake_link.h"

namespace zkgate::client::internal {

class LockMachineTest : public MachineTest<v1::LockRequest, v1::LockResponse> {
 protected:
  using enum LockMachine::Phase;

  Machine& machine() override { return lock_; }

  // Answers the stream's last request with a token named after the stream.
  void Answer(StreamId id, const std::string& state, const std::string& more = "",
              int valid_for = 10) {
    Respond(id,
            absl::StrCat("state: LOCK_STATE_", state, " request_id: ", Last(id).id(),
                         " fencing_token: ", state == "WAITING" ? 0 : 7, " resume_token: 't", id,
                         "' lease { seconds: 10 } valid_for { seconds: ", valid_for, " } ", more));
  }

  void Hold() {
    lock_.Acquire(now(), {"a"});
    Answer(newest(), "HELD");
    ASSERT_TRUE(lock_.MayWork(now()));
  }

  LockMachine lock_{link_};
};

}  // namespace zkgate::client::internal

#endif  // ZKGATE_TESTS_CLIENT_LOCK_MACHINE_TEST_H_
