#include "tests/sim/zookeeper/fake_port.h"

#include <algorithm>
#include <utility>

#include "tests/sim/zookeeper/show.h"

namespace zkgate::sim {
namespace {

// As server/zookeeper/handle.cc has them.
constexpr Nanos kShortestPatience = 1s;
constexpr Nanos kRedialDelay = 20ms;
constexpr Nanos kLongestRedialDelay = 200ms;

}  // namespace

void FakePort::Open(core::HandleId handle, absl::Duration timeout) {
  handles_.try_emplace(handle, *this, handle, absl::ToChronoNanoseconds(timeout));
}

void FakePort::Submit(core::HandleId handle, core::ZkRequest request) {
  handles_.at(handle).Submit(std::move(request));
}

void FakePort::Close(core::HandleId handle) { handles_.at(handle).Close(); }

bool FakePort::connected(core::HandleId handle) const {
  const auto it = handles_.find(handle);
  return it != handles_.end() && it->second.connected_;
}

bool FakePort::HasOwned(int64_t session) const {
  return std::ranges::any_of(handles_, [&](auto& each) { return each.second.session_ == session; });
}

size_t FakePort::open_handles() const {
  return std::ranges::count_if(handles_, [](auto& each) { return !each.second.closed_; });
}

size_t FakePort::watches() const {
  size_t count = 0;
  for (const auto& [id, handle] : handles_) {
    const Watches& set = handle.watches_;
    if (!handle.closed_) count += set.data.size() + set.missing.size() + set.children.size();
  }
  return count;
}

bool FakePort::InReach() const {
  const auto clear = [this](const Connection* connection) {
    return connection->open && connection->up.clear() && connection->down.clear() &&
           ensemble_.Healthy(connection->server);
  };
  const std::vector<Connection*> all = connections();
  return !all.empty() && all.size() == open_handles() && std::ranges::all_of(all, clear);
}

std::vector<Connection*> FakePort::connections() const {
  std::vector<Connection*> all;
  for (const auto& [id, handle] : handles_) {
    if (handle.connection_ != nullptr) all.push_back(handle.connection_);
  }
  return all;
}

FakePort::Handle::Handle(FakePort& port, core::HandleId id, Nanos timeout)
    : port_(port),
      id_(id),
      timeout_(timeout),
      turn_(port.process_.scheduler().random().Index(3)),
      alarm_(port.process_, [this] { Tick(); }) {
  Dial();
}

void FakePort::Handle::Submit(core::ZkRequest request) {
  if (port_.process_.scheduler().tracing()) {
    port_.process_.Trace("zk s", session_, " <- ", Show(request));
  }
  Connection& connection = *connection_;
  if (port_.trap_ && port_.trap_(connection, request)) port_.trap_ = nullptr;
  last_sent_ = now();
  if (pending_.empty()) progressed_ = now();
  pending_.push_back({request.type, request.id, request.path, request.watch});
  connection.up.Send([&connection, request = std::move(request)]() mutable {
    connection.server.OnRequest(connection, std::move(request));
  });
  alarm_.RingBy(GiveUpAt());
}

void FakePort::Handle::Close() {
  if (Connection* connection = connection_; connected_) {
    connection->up.Send([connection] { connection->server.OnCloseSession(*connection); });
  }
  connection_ = nullptr;
  connected_ = false;
  closed_ = true;
}

template <typename F>
void FakePort::Handle::Hear(Connection& from, F task) {
  port_.process_.Run([this, &from, task = std::move(task)]() mutable {
    if (&from != connection_) return;
    last_heard_ = now();
    task();
  });
}

void FakePort::Handle::OnHandshake(Connection& from, int64_t session, Nanos timeout) {
  Hear(from, [this, &from, session, timeout] {
    if (session == 0) {
      port_.process_.Trace("zk s", session_, " has expired");
      Close();
      return port_.deliver_([this](core::ZooKeeperEvents& events) { events.OnExpired(id_); });
    }
    port_.process_.Trace("zk s", session, " connected to ", from.server.name());
    session_ = session;
    timeout_ = timeout;
    connected_ = true;
    failures_ = 0;
    from.up.Send([&from, watches = watches_, zxid = last_zxid_] {
      from.server.OnSetWatches(from, watches, zxid);
    });
    port_.deliver_([this](core::ZooKeeperEvents& events) {
      events.OnConnected(
          id_, {session_, absl::FromChrono(timeout_), port_.process_.clock().Read(dialed_)});
    });
  });
}

void FakePort::Handle::OnReply(Connection& from, core::ZkReply reply, int64_t zxid) {
  Hear(from, [this, reply = std::move(reply), zxid]() mutable {
    if (port_.process_.scheduler().tracing()) {
      port_.process_.Trace("zk s", session_, " -> ", Show(reply));
    }
    last_zxid_ = zxid;
    progressed_ = now();
    watches_.Note(pending_.front(), reply.code);
    pending_.pop_front();
    port_.deliver_([&](core::ZooKeeperEvents& events) { events.OnReply(id_, std::move(reply)); });
  });
}

void FakePort::Handle::OnEvent(Connection& from, core::WatchEvent event, const std::string& path) {
  Hear(from, [this, event, path] {
    if (!watches_.Fire(event, path)) return;
    port_.process_.Trace("zk s", session_, " -> watch: ", Show(event), " ", path);
    port_.deliver_([&](core::ZooKeeperEvents& events) { events.OnWatch(id_, event, path); });
  });
}

void FakePort::Handle::OnPong(Connection& from) {
  Hear(from, [] {});
}

void FakePort::Handle::OnReset(Connection& from) {
  Hear(from, [this] { Disconnect(); });
}

void FakePort::Handle::Dial() {
  Connection& connection = port_.ensemble_.Dial(*this, ++turn_);
  connection_ = &connection;
  dialed_ = last_sent_ = last_heard_ = now();
  if (now() < port_.isolated_until_) connection.up.Cut();
  connection.up.Send([&connection, session = session_, timeout = timeout_, zxid = last_zxid_] {
    connection.server.OnConnect(connection, session, timeout, zxid);
  });
  alarm_.RingBy(GiveUpAt());
}

void FakePort::Handle::Disconnect() {
  // What was sent before may still arrive, long after the session has moved on.
  Connection* old = std::exchange(connection_, nullptr);
  old->up.Send([old] { old->server.Drop(*old); });
  pending_.clear();
  dialed_ = now() + (++failures_ % 3 == 0 ? kLongestRedialDelay : kRedialDelay);
  alarm_.RingBy(dialed_);
  if (!std::exchange(connected_, false)) return;
  port_.process_.Trace("zk s", session_, " disconnected");
  port_.deliver_([this](core::ZooKeeperEvents& events) { events.OnDisconnected(id_); });
}

void FakePort::Handle::Tick() {
  if (closed_) return;
  if (connection_ == nullptr) return now() >= dialed_ ? Dial() : alarm_.RingBy(dialed_);
  if (now() >= GiveUpAt()) return Disconnect();
  if (now() >= last_sent_ + timeout_ / 3) {
    last_sent_ = now();
    connection_->up.Send([connection = connection_] { connection->server.OnPing(*connection); });
  }
  alarm_.RingBy(std::min(GiveUpAt(), last_sent_ + timeout_ / 3));
}

Nanos FakePort::Handle::GiveUpAt() const {
  if (!connected_) return dialed_ + std::max(timeout_ / 10, kShortestPatience);
  const Nanos silence = last_heard_ + timeout_ * 2 / 3;
  if (pending_.empty()) return silence;
  return std::min(silence, progressed_ + std::max(timeout_ / 5, kShortestPatience));
}

}  // namespace zkgate::sim
