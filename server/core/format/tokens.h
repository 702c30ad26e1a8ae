// Resume tokens. Clients keep them across upgrades of the gateway, so the first byte names the
// format. Numbers are protobuf varints.

#ifndef ZKGATE_SERVER_CORE_FORMAT_TOKENS_H_
#define ZKGATE_SERVER_CORE_FORMAT_TOKENS_H_

#include <cstdint>
#include <optional>
#include <string>

#include "absl/strings/string_view.h"
#include "absl/time/time.h"

namespace zkgate::core {

inline constexpr size_t kSecretBytes = 16;
// A gateway grants past no more released claims than this, which bounds the token.
inline constexpr size_t kMostReleasedAhead = 64;

struct LockToken {
  std::string secret = {};
  uint64_t generation = 0;
  absl::Duration lease = {};
  bool held = false;
  // The secrets, end to end, of released claims whose nodes may still stand ahead. A secret is
  // proof of the right to delete that claim, which its name is not.
  std::string released = {};

  friend bool operator==(const LockToken&, const LockToken&) = default;
};

struct MemberToken {
  int64_t birth = 0;
  uint64_t generation = 0;
  std::string id = {};

  friend bool operator==(const MemberToken&, const MemberToken&) = default;
};

std::string FormatLockToken(const LockToken& token);
std::optional<LockToken> ParseLockToken(absl::string_view bytes);

std::string FormatMemberToken(const MemberToken& token);
std::optional<MemberToken> ParseMemberToken(absl::string_view bytes);

}  // namespace zkgate::core

#endif  // ZKGATE_SERVER_CORE_FORMAT_TOKENS_H_
