#include "server/zookeeper/resolver.h"

#include <netdb.h>
#include <sys/socket.h>

#include <array>
#include <chrono>
#include <set>
#include <thread>
#include <utility>

#include "absl/strings/str_cat.h"

namespace zkgate::zookeeper {
namespace {

constexpr std::chrono::milliseconds kLookupInterval(250);

std::vector<std::string> LookUp(const Server& server) {
  addrinfo hints{};
  hints.ai_socktype = SOCK_STREAM;
  addrinfo* found = nullptr;
  if (getaddrinfo(server.host.c_str(), nullptr, &hints, &found) != 0) return {};
  std::vector<std::string> addresses;
  for (const addrinfo* each = found; each != nullptr; each = each->ai_next) {
    std::array<char, NI_MAXHOST> host{};
    if (getnameinfo(each->ai_addr, each->ai_addrlen, host.data(), host.size(), nullptr, 0,
                    NI_NUMERICHOST) == 0) {
      // The C client splits at the last colon, and takes no brackets.
      addresses.push_back(absl::StrCat(host.data(), ":", server.port));
    }
  }
  freeaddrinfo(found);
  return addresses;
}

}  // namespace

Resolver::Resolver(std::vector<Server> servers) {
  shared_->addresses.resize(servers.size());
  for (size_t i = 0; i < servers.size(); ++i) {
    std::thread(Run, shared_, std::move(servers[i]), i).detach();
  }
}

Resolver::~Resolver() {
  const std::lock_guard lock(shared_->mutex);
  shared_->stop = true;
  shared_->changed.notify_all();
}

std::vector<std::string> Resolver::Addresses() {
  const std::lock_guard lock(shared_->mutex);
  ++shared_->requests;
  shared_->changed.notify_all();
  std::set<std::string> all;
  for (const auto& addresses : shared_->addresses) all.insert(addresses.begin(), addresses.end());
  return {all.begin(), all.end()};
}

void Resolver::Run(const std::shared_ptr<Shared>& shared, const Server& server, size_t index) {
  std::unique_lock lock(shared->mutex);
  while (!shared->stop) {
    const uint64_t answered = shared->requests;
    lock.unlock();
    std::vector<std::string> addresses = LookUp(server);
    lock.lock();
    if (!addresses.empty()) shared->addresses[index] = std::move(addresses);
    shared->changed.wait_for(lock, kLookupInterval, [&] { return shared->stop; });
    shared->changed.wait(lock, [&] { return shared->stop || shared->requests != answered; });
  }
}

}  // namespace zkgate::zookeeper
