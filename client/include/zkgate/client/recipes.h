// Mutex, read/write lock, semaphore, and several locks at once. Each takes LockOptions, sets `mode`
// and `permits` itself, and fails as Lock::Acquire does.

#ifndef ZKGATE_CLIENT_RECIPES_H_
#define ZKGATE_CLIENT_RECIPES_H_

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "zkgate/client/client.h"
#include "zkgate/client/lock.h"

namespace zkgate::client {

// One entry into a re-entrant lock. The lock is released when its thread's last Hold goes.
using Hold = std::shared_ptr<const Lock>;

namespace internal {

// Which threads hold one lock in one mode.
class ThreadHolds {
 public:
  // The calling thread's hold, or null.
  Hold Find();
  absl::StatusOr<Hold> Enter(const Client& client, const std::string& name, v1::LockMode mode,
                             LockOptions options);

 private:
  std::mutex mutex_;
  std::map<uint64_t, std::weak_ptr<const Lock>> holds_;
};

}  // namespace internal

// A fair mutex that excludes other threads as it does other processes.
class Mutex {
 public:
  Mutex(Client client, std::string name);

  // A thread that holds this Mutex enters again at once, and `options` are not used. If its lock
  // has been lost it gets the loss, never a new lock.
  absl::StatusOr<Hold> Acquire(LockOptions options = {});

 private:
  const Client client_;
  const std::string name_;
  internal::ThreadHolds holds_;
};

// Many readers or one writer, in arrival order, so writers do not starve. Re-entrant like Mutex.
class ReadWriteLock {
 public:
  ReadWriteLock(Client client, std::string name);

  // A thread that is the writer gets another Hold on its write lock.
  absl::StatusOr<Hold> Read(LockOptions options = {});
  // FAILED_PRECONDITION if the thread is a reader, since it would wait for itself.
  absl::StatusOr<Hold> Write(LockOptions options = {});

 private:
  const Client client_;
  const std::string name_;
  internal::ThreadHolds readers_;
  internal::ThreadHolds writers_;
};

// At most `permits` holders. Where clients disagree on the size, the smaller binds.
class Semaphore {
 public:
  Semaphore(Client client, std::string name, uint32_t permits);

  // Takes one permit.
  absl::StatusOr<Lock> Acquire(LockOptions options = {}) const;

 private:
  const Client client_;
  const std::string name_;
  const uint32_t permits_;
};

// Takes every lock or none, in the order of their paths, so that callers cannot deadlock. The
// result is in the order of `names`. `timeout` covers the whole call, the callbacks serve each
// lock, and `mode` and `permits` are used as given. Naming a lock twice is INVALID_ARGUMENT.
absl::StatusOr<std::vector<Lock>> AcquireAll(const Client& client,
                                             const std::vector<std::string>& names,
                                             LockOptions options = {});

}  // namespace zkgate::client

#endif  // ZKGATE_CLIENT_RECIPES_H_
