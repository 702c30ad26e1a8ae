#include "server/core/lock/locks.h"

#include "absl/strings/str_cat.h"
#include "server/core/base/status.h"

namespace zkgate::core {
namespace {

// A queue watches its directory and the directory's children.
constexpr size_t kQueueWatches = 2;

// With the "/" in front. The name is not known yet, so this is the longest that it can be.
size_t ClaimNameBytes(const ClaimSpec& spec) {
  constexpr size_t kPlain = 61;
  constexpr size_t kPermits = 12;
  constexpr size_t kHistory = 61;
  return kPlain + (spec.mode.kind == ClaimKind::kSemaphore ? kPermits : 0) +
         (spec.token ? kHistory : 0);
}

}  // namespace

absl::StatusOr<Claim*> Locks::Acquire(ClaimSpec spec, Claim::Client& client, const Quota& quota) {
  const size_t path_bytes = spec.directory.size() + ClaimNameBytes(spec);
  const absl::StatusOr<Ticket> share =
      quota.TakePathBytes(path_bytes + kQueueWatches * spec.directory.size());
  if (!share.ok()) return share.status();
  const absl::StatusOr<Session*> session = pool_.WithRoom(path_bytes, 1 + kQueueWatches);
  if (!session.ok()) return session.status();

  const absl::Duration cover = (*session)->horizon().cover();
  if (spec.token && spec.token->lease > cover) {
    return Error(
        absl::StatusCode::kUnavailable, v1::ERROR_REASON_LIMIT,
        absl::StrCat("this gateway cannot take over a lease of more than ",
                     absl::FormatDuration(cover), " (--session_timeout); try another gateway"));
  }

  const auto [entry, fresh] = queues_.try_emplace({*session, spec.directory});
  if (fresh) {
    entry->second = std::make_shared<LockQueue>(
        context_, pool_, handovers_, pool_.Reserve(**session, spec.directory.size(), kQueueWatches),
        spec.directory,
        [this, key = entry->first] { context_.Retire(std::move(queues_.extract(key).mapped())); });
  }
  Reservation room = pool_.Reserve(**session, path_bytes);
  room.share = *share;
  return &entry->second->Add(std::move(spec), client, std::move(room));
}

}  // namespace zkgate::core
