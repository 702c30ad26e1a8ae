// The programs that languages.h describes, on the C++ client: interop_cpp PROGRAM GATEWAYS ...

#include <chrono>
#include <csignal>
#include <cstdlib>
#include <fstream>
#include <functional>
#include <iostream>
#include <semaphore>
#include <string>
#include <thread>
#include <vector>

#include "absl/strings/str_cat.h"
#include "zkgate/client/lock.h"
#include "zkgate/client/members.h"

namespace zkgate::client {
namespace {

using std::chrono::milliseconds;
using std::chrono::steady_clock;

template <typename T>
T OrExit(absl::StatusOr<T> result) {
  if (result.ok()) return *std::move(result);
  std::cerr << result.status() << "\n";
  std::_Exit(1);
}

void Say(const std::string& line) { std::cout << line + "\n" << std::flush; }

v1::Member MemberOf(const std::string& host, const std::string& port) {
  v1::Member member;
  member.set_id(host + ":" + port);
  member.set_address(host);
  member.set_port(std::stoi(port));
  return member;
}

// Call it before there are other threads.
std::stop_token StopOnSigterm() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  const std::stop_source stop;
  std::thread([signals, stop] {
    int signal = 0;
    sigwait(&signals, &signal);
    stop.request_stop();
  }).detach();
  return stop.get_token();
}

int Work(const Client& client, const std::string& name, const std::stop_token& stop) {
  absl::StatusOr<Lock> result = Lock::Acquire(client, name, {.cancel = stop});
  if (stop.stop_requested()) return 0;
  const Lock lock = OrExit(std::move(result));
  while (!stop.stop_requested()) {
    if (!lock.held() || lock.info().revoked) {
      std::cerr << "the lock was lost\n";
      return 1;
    }
    Say(absl::StrCat("working with token ", lock.fencing_token()));
    std::this_thread::sleep_for(milliseconds(100));
  }
  return 0;
}

int Serve(const Client& client, const std::string& service, const v1::Member& member,
          const std::stop_token& stop) {
  const auto on_change = [](const RegistrationInfo& info) {
    if (info.state == v1::REGISTRATION_STATE_REPLACED) std::cerr << "another has replaced it\n";
  };
  auto registration = OrExit(Registration::Join(client, service, member, {.on_change = on_change}));
  Say("registered");
  while (!stop.stop_requested()) std::this_thread::sleep_for(milliseconds(100));
  if (!registration.SetDraining(true).ok()) return 1;
  std::this_thread::sleep_for(milliseconds(2000));
  return registration.Leave().ok() ? 0 : 1;
}

int Watch(const Client& client, const std::string& service) {
  const auto watch = OrExit(MemberWatch::Start(client, service, [](const MemberList& list) {
    std::string line = list.stale ? "stale:" : "members:";
    for (const v1::Member& member : list.members) {
      absl::StrAppend(&line, " ", member.address(), ":", member.port(), "=",
                      v1::MemberStatus_Name(member.status()));
    }
    Say(line);
  }));
  std::cin.get();
  return 0;
}

int Drop(const Client& client, const std::string& name) {
  {
    const Lock lock = OrExit(Lock::Acquire(client, name));
    Say("held");
    std::cin.get();
  }
  std::cin.get();
  return 0;
}

// `step` returns when the timed part of it ended.
int TakeSteps(const std::function<steady_clock::time_point()>& step) {
  for (int steps = 0; std::cin >> steps;) {
    std::string times;
    while (steps-- > 0) {
      const auto start = steady_clock::now();
      absl::StrAppend(&times, (step() - start) / std::chrono::microseconds(1), " ");
    }
    Say(times);
  }
  return 0;
}

int TimeJoins(const Client& client, const Client& watcher, const std::string& service) {
  std::counting_semaphore<> changed(0);
  const auto watch =
      OrExit(MemberWatch::Start(watcher, service, [&](const MemberList&) { changed.release(); }));
  const auto await = [&](size_t members) {
    while (watch.current()->members.size() != members) changed.acquire();
    return steady_clock::now();
  };
  return TakeSteps([&] {
    auto registration = OrExit(Registration::Join(client, service, MemberOf("host", "80")));
    const auto seen = await(1);
    registration.Leave().IgnoreError();
    await(0);
    return seen;
  });
}

int TimeLocks(const Client& client, const std::string& name, const std::function<void()>& work) {
  return TakeSteps([&] {
    Lock lock = OrExit(Lock::Acquire(client, name));
    work();
    if (!lock.Release().ok()) std::_Exit(1);
    return steady_clock::now();
  });
}

int Run(const std::vector<std::string>& args) {
  const std::stop_token stop = StopOnSigterm();
  const auto connect = [&] { return OrExit(Client::Connect({.gateways = args.at(1)})); };
  const Client client = connect();
  if (args[0] == "worker") return Work(client, args.at(2), stop);
  if (args[0] == "service")
    return Serve(client, args.at(2), MemberOf(args.at(3), args.at(4)), stop);
  if (args[0] == "watcher") return Watch(client, args.at(2));
  const std::string& name = args.at(3);
  if (args[2] == "drop") return Drop(client, name);
  if (args[2] == "join") return TimeJoins(client, connect(), name);
  if (args[2] == "lock") return TimeLocks(client, name, [] {});
  return TimeLocks(client, "counter", [&] {
    int count = 0;
    std::ifstream(name) >> count;
    std::this_thread::sleep_for(milliseconds(1));
    std::ofstream(name) << count + 1;
  });
}

}  // namespace
}  // namespace zkgate::client

int main(int argc, char** argv) { return zkgate::client::Run({argv + 1, argv + argc}); }
