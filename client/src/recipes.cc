#include "zkgate/client/recipes.h"

#include <algorithm>
#include <atomic>
#include <optional>
#include <utility>

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "client/src/clock.h"

namespace zkgate::client {
namespace {

// Unlike std::thread::id it is never reused, so a new thread cannot inherit a dead one's hold.
uint64_t ThreadNumber() {
  static std::atomic<uint64_t> threads = 0;
  thread_local const uint64_t number = ++threads;
  return number;
}

absl::StatusOr<Hold> Reenter(Hold hold) {
  if (absl::Status loss = hold->info().loss; !loss.ok()) return loss;
  return hold;
}

// Maps a key that sorts as the lock's path does to the lock's index in `names`.
absl::StatusOr<std::map<std::string, size_t>> InPathOrder(const Client& client,
                                                          const std::vector<std::string>& names) {
  const auto is_path = [](const std::string& name) { return absl::StartsWith(name, "/"); };
  // Names under the lock root sort as their paths do. Among paths they need the root's name.
  const bool need_paths = std::ranges::any_of(names, is_path);
  std::map<std::string, size_t> order;
  for (size_t i = 0; i < names.size(); ++i) {
    std::string key = names[i];
    if (need_paths && !is_path(key)) {
      const absl::StatusOr<v1::DescribeLockResponse> lock = client.DescribeLock(key);
      if (!lock.ok()) return lock.status();
      key = lock->path();
    }
    if (!order.emplace(std::move(key), i).second) {
      return absl::InvalidArgumentError(
          absl::StrCat("the lock \"", absl::Utf8SafeCHexEscape(names[i]), "\" is named twice"));
    }
  }
  return order;
}

}  // namespace

Hold internal::ThreadHolds::Find() {
  const std::lock_guard lock(mutex_);
  const auto found = holds_.find(ThreadNumber());
  return found == holds_.end() ? nullptr : found->second.lock();
}

absl::StatusOr<Hold> internal::ThreadHolds::Enter(const Client& client, const std::string& name,
                                                  v1::LockMode mode, LockOptions options) {
  if (Hold hold = Find()) return Reenter(std::move(hold));
  options.mode = mode;
  options.permits = 0;
  absl::StatusOr<Lock> acquired = Lock::Acquire(client, name, options);
  if (!acquired.ok()) return acquired.status();
  Hold hold = std::make_shared<const Lock>(*std::move(acquired));
  const std::lock_guard lock(mutex_);
  std::erase_if(holds_, [](const auto& entry) { return entry.second.expired(); });
  holds_[ThreadNumber()] = hold;
  return hold;
}

Mutex::Mutex(Client client, std::string name)
    : client_(std::move(client)), name_(std::move(name)) {}

absl::StatusOr<Hold> Mutex::Acquire(LockOptions options) {
  return holds_.Enter(client_, name_, v1::LOCK_MODE_EXCLUSIVE, std::move(options));
}

ReadWriteLock::ReadWriteLock(Client client, std::string name)
    : client_(std::move(client)), name_(std::move(name)) {}

absl::StatusOr<Hold> ReadWriteLock::Read(LockOptions options) {
  if (Hold hold = writers_.Find()) return Reenter(std::move(hold));
  return readers_.Enter(client_, name_, v1::LOCK_MODE_READ, std::move(options));
}

absl::StatusOr<Hold> ReadWriteLock::Write(LockOptions options) {
  if (readers_.Find() != nullptr) {
    return absl::FailedPreconditionError(
        "this thread is a reader, and would wait for itself: let go of the read lock first");
  }
  return writers_.Enter(client_, name_, v1::LOCK_MODE_WRITE, std::move(options));
}

Semaphore::Semaphore(Client client, std::string name, uint32_t permits)
    : client_(std::move(client)), name_(std::move(name)), permits_(permits) {}

absl::StatusOr<Lock> Semaphore::Acquire(LockOptions options) const {
  options.mode = v1::LOCK_MODE_SEMAPHORE;
  options.permits = permits_;
  return Lock::Acquire(client_, name_, options);
}

absl::StatusOr<std::vector<Lock>> AcquireAll(const Client& client,
                                             const std::vector<std::string>& names,
                                             LockOptions options) {
  const absl::Time deadline = internal::Now() + options.timeout;
  const auto order = InPathOrder(client, names);
  if (!order.ok()) return order.status();
  std::vector<std::optional<Lock>> taken(names.size());
  for (const auto& [path, index] : *order) {
    options.timeout = deadline - internal::Now();
    absl::StatusOr<Lock> lock = Lock::Acquire(client, names[index], options);
    if (!lock.ok()) return lock.status();
    taken[index] = *std::move(lock);
  }
  std::vector<Lock> locks;
  for (std::optional<Lock>& lock : taken) {
    if (lock) locks.push_back(*std::move(lock));
    // An early lock can be lost during the wait for a later one.
    if (absl::Status loss = locks.back().info().loss; !loss.ok()) return loss;
  }
  return locks;
}

}  // namespace zkgate::client
