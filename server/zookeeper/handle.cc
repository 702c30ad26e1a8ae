#include "server/zookeeper/handle.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <algorithm>
#include <utility>

#include "absl/strings/str_join.h"

namespace zkgate::zookeeper {
namespace {

constexpr absl::Duration kRedialDelay = absl::Milliseconds(20);
constexpr absl::Duration kLongestRedialDelay = absl::Milliseconds(200);
constexpr absl::Duration kShortestPatience = absl::Seconds(1);
constexpr int kMostRepliesAtOnce = 1024;
constexpr int kLastRepliesMs = 500;

// After a failure the library steps on by two addresses, so with an even number it would never try
// half of them.
std::string HostList(std::vector<std::string> addresses) {
  if (addresses.size() % 2 == 0) addresses.push_back(addresses.front());
  return absl::StrJoin(addresses, ",");
}

void SetCork(int socket, int on) { setsockopt(socket, IPPROTO_TCP, TCP_CORK, &on, sizeof(on)); }

}  // namespace

Handle::Handle(core::HandleId id, absl::Duration timeout, Resolver& resolver, Report report)
    : id_(id), timeout_(timeout), resolver_(resolver), report_(std::move(report)) {}

Handle::~Handle() {
  expired_ = true;
  Hangup();
  if (library_ != nullptr) zookeeper_close(library_);
}

void Handle::EndSession() {
  if (!connected_) return;
  // The library takes any reply for the one to its close, and hangs up on it.
  Flush();
  pollfd wait{.fd = socket_, .events = POLLIN, .revents = 0};
  while (connected_ && !requests_.empty() && poll(&wait, 1, kLastRepliesMs) == 1) {
    Process(wait.revents);
  }
  if (!std::exchange(connected_, false)) return;
  socket_ = -1;
  zookeeper_close(std::exchange(library_, nullptr));
}

void Handle::Submit(const core::ZkRequest& request) {
  if (!connected_) return;
  progressed_ |= requests_.empty();
  unflushed_ = true;
  const auto entry = requests_.emplace(requests_.end());
  entry->Start(library_, request, [this, entry](core::ZkReply reply) {
    requests_.erase(entry);
    OnReply(std::move(reply));
  });
}

void Handle::OnReply(core::ZkReply reply) {
  progressed_ = true;
  if (!connected_) return;
  if (reply.code == core::ZkCode::kUnknown) return Hangup();
  report_([id = id_, reply = std::move(reply)](core::ZooKeeperEvents& events) mutable {
    events.OnReply(id, std::move(reply));
  });
}

bool Handle::Flush() {
  if (!std::exchange(unflushed_, false) || !connected_) return false;
  // The library sends each length and each body by itself. Corked, they leave as one packet.
  SetCork(socket_, 1);
  zookeeper_process(library_, ZOOKEEPER_WRITE);
  if (!connected_) return true;
  SetCork(socket_, 0);
  int socket = -1;
  int interest = 0;
  timeval ignored{};
  zookeeper_interest(library_, &socket, &interest, &ignored);
  return !connected_ || (interest & ZOOKEEPER_WRITE) != 0;
}

void Handle::UpdateAddresses() {
  std::vector<std::string> addresses = resolver_.Addresses();
  if (addresses.empty() || (library_ != nullptr && addresses == addresses_)) return;
  addresses_ = std::move(addresses);
  const std::string hosts = HostList(addresses_);
  if (library_ != nullptr) {
    zoo_set_servers(library_, hosts.c_str());
    return;
  }
  zoo_set_debug_level(static_cast<ZooLogLevel>(0));
  library_ =
      zookeeper_init(hosts.c_str(), OnWatch, static_cast<int>(absl::ToInt64Milliseconds(timeout_)),
                     nullptr, this, 0);
  // Or it would parse the addresses again for every reply.
  if (library_ != nullptr) zoo_set_servers_resolution_delay(library_, -1);
}

absl::Duration Handle::Prepare(absl::Time now, pollfd& poll) {
  poll = {.fd = -1, .events = 0, .revents = 0};
  if (expired_) return absl::InfiniteDuration();
  if (socket_ == -1) {
    if (now < next_dial_) return next_dial_ - now;
    next_dial_ = now + kRedialDelay;
    UpdateAddresses();
    if (library_ == nullptr) return kRedialDelay;
    dialed_ = waiting_since_ = now;
  }
  int interest = 0;
  timeval wait{};
  if (zookeeper_interest(library_, &socket_, &interest, &wait) != ZOK) socket_ = -1;
  if (socket_ == -1) {
    next_dial_ =
        now + std::clamp(absl::DurationFromTimeval(wait), kRedialDelay, kLongestRedialDelay);
    return next_dial_ - now;
  }
  poll.fd = socket_;
  poll.events = (interest & ZOOKEEPER_WRITE) != 0 ? POLLIN | POLLOUT : POLLIN;
  return std::min(absl::DurationFromTimeval(wait), CheckProgress(now));
}

// The library waits two thirds of the timeout for a silent server, and as long again for each
// silent one that it then dials, which outlasts the session.
absl::Duration Handle::CheckProgress(absl::Time now) {
  if (std::exchange(progressed_, false) || (connected_ && requests_.empty())) waiting_since_ = now;
  const absl::Time limit =
      waiting_since_ + std::max(timeout_ / (connected_ ? 5 : 10), kShortestPatience);
  if (now < limit) return limit - now;
  Hangup();
  return kRedialDelay;
}

void Handle::Process(int revents) {
  if (socket_ == -1 || revents == 0) return;
  const bool broken = (revents & (POLLERR | POLLHUP)) != 0;
  const bool readable = broken || (revents & POLLIN) != 0;
  int code =
      zookeeper_process(library_, (readable ? ZOOKEEPER_READ : 0) |
                                      (broken || (revents & POLLOUT) != 0 ? ZOOKEEPER_WRITE : 0));
  // It reads one reply a call.
  for (int i = 0; i < kMostRepliesAtOnce && code == ZOK && readable && !requests_.empty(); ++i) {
    code = zookeeper_process(library_, ZOOKEEPER_READ);
  }
  if (code != ZOK && code != ZNOTHING) socket_ = -1;
}

// The library notices at its next read, fails what is in flight and dials again.
void Handle::Hangup() {
  if (socket_ != -1) shutdown(socket_, SHUT_RDWR);
  MarkDisconnected();
}

void Handle::MarkDisconnected() {
  if (std::exchange(connected_, false) && !expired_) {
    report_([id = id_](core::ZooKeeperEvents& events) { events.OnDisconnected(id); });
  }
}

void Handle::OnSessionState(int state) {
  if (state == ZOO_CONNECTED_STATE) {
    connected_ = progressed_ = true;
    timeout_ = absl::Milliseconds(zoo_recv_timeout(library_));
    const core::ZkConnection connection{
        .session_id = zoo_client_id(library_)->client_id, .timeout = timeout_, .dialed = dialed_};
    return report_([id = id_, connection](core::ZooKeeperEvents& events) {
      events.OnConnected(id, connection);
    });
  }
  socket_ = -1;  // The library has closed it.
  MarkDisconnected();
  if (state == ZOO_EXPIRED_SESSION_STATE || state == ZOO_AUTH_FAILED_STATE) {
    expired_ = true;
    report_([id = id_](core::ZooKeeperEvents& events) { events.OnExpired(id); });
  }
}

void Handle::OnWatch(zhandle_t* /*library*/, int type, int state, const char* path, void* self) {
  auto& handle = *static_cast<Handle*>(self);
  if (handle.expired_) return;
  if (type == ZOO_SESSION_EVENT) return handle.OnSessionState(state);
  core::WatchEvent event = core::WatchEvent::kChanged;
  if (type == ZOO_CREATED_EVENT) event = core::WatchEvent::kCreated;
  if (type == ZOO_DELETED_EVENT) event = core::WatchEvent::kDeleted;
  if (type == ZOO_CHILD_EVENT) event = core::WatchEvent::kChildren;
  handle.report_([id = handle.id_, event, path = std::string(path)](core::ZooKeeperEvents& events) {
    events.OnWatch(id, event, path);
  });
}

}  // namespace zkgate::zookeeper
