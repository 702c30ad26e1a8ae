// unleased_client GATEWAY lock|member NAME
//
// Holds a lock, or is the member "unleased" of a service, with no lease. It prints "ready" and then
// waits to be killed or frozen.

#include <iostream>
#include <string>

#include "tests/support/streams.h"

int main(int argc, char** argv) {
  namespace test = zkgate::test;
  if (argc != 4) test::Fail("usage: unleased_client GATEWAY lock|member NAME");
  const auto stay = [](auto& stream, auto state) {
    stream.Await(state);
    std::cout << "ready" << std::endl;
    std::cerr << stream.AwaitEnd(absl::Hours(1)) << "\n";
  };
  if (std::string(argv[2]) == "lock") {
    test::LockStream lock(test::Connect(argv[1]));
    lock.Acquire({.name = argv[3]});
    stay(lock, zkgate::v1::LOCK_STATE_HELD);
  } else {
    test::RegisterStream member(test::Connect(argv[1]));
    member.Join({.service = argv[3], .id = "unleased"});
    stay(member, zkgate::v1::REGISTRATION_STATE_REGISTERED);
  }
  return 1;
}
