// slow_holder GATEWAY NAME
//
// Holds the lock NAME and is the member "slow" of the service NAME, with a 2 s lease. It prints
// "ready", and then answers each line of input with "held" or "lost".

#include <iostream>
#include <string>

#include "zkgate/client/lock.h"
#include "zkgate/client/members.h"

int main(int argc, char** argv) {
  namespace zk = zkgate::client;
  if (argc != 3) return 2;
  const auto client = zk::Client::Connect({.gateways = argv[1], .lease = absl::Seconds(2)}).value();
  const auto lock = zk::Lock::Acquire(client, argv[2]).value();
  zkgate::v1::Member member;
  member.set_id("slow");
  member.set_address("app.example");
  const auto registration = zk::Registration::Join(client, argv[2], member).value();
  std::cout << "ready" << std::endl;
  for (std::string line; std::getline(std::cin, line);) {
    std::cout << (lock.held() ? "held" : "lost") << std::endl;
  }
}
