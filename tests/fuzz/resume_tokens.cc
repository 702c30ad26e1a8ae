#include <string>

#include "server/core/format/tokens.h"
#include "tests/fuzz/fuzz.h"

namespace zkgate::fuzz {
namespace {

// A number has several encodings, so it is the value that must survive and not the bytes.
void Read(const std::string& bytes) {
  const auto lock = core::ParseLockToken(bytes);
  const auto member = core::ParseMemberToken(bytes);
  Require(!lock || !member, "no token is of both kinds");
  if (lock) {
    Require(core::ParseLockToken(core::FormatLockToken(*lock)) == lock, "a lock's token is stable");
    Require(lock->secret.size() == core::kSecretBytes, "its secret is whole");
    Require(lock->released.size() % core::kSecretBytes == 0, "so are those of released claims");
    Require(lock->released.size() <= core::kMostReleasedAhead * core::kSecretBytes, "they are few");
    Require(lock->lease > absl::ZeroDuration(), "its lease is positive");
    Require(lock->generation + 1 > lock->generation, "it can be resumed once more");
  }
  if (member) {
    Require(core::ParseMemberToken(core::FormatMemberToken(*member)) == member,
            "a member's token is stable");
    Require(member->birth > 0 && !member->id.empty(), "it names a member");
  }
}

void Write(Fields fields) {
  core::LockToken lock = {.secret = fields.Text(),
                          .generation = static_cast<uint64_t>(fields.AtLeast(0)),
                          .lease = absl::Nanoseconds(fields.AtLeast(1)),
                          .held = fields.Flag(),
                          .released = fields.Text()};
  lock.secret.resize(core::kSecretBytes);
  lock.released.resize(fields.Number(1) % (core::kMostReleasedAhead + 1) * core::kSecretBytes);
  Require(core::ParseLockToken(core::FormatLockToken(lock)) == lock, "a lock's token reads back");

  const core::MemberToken member = {.birth = fields.AtLeast(1),
                                    .generation = static_cast<uint64_t>(fields.AtLeast(0)),
                                    .id = fields.Text() + "x"};
  Require(core::ParseMemberToken(core::FormatMemberToken(member)) == member,
          "a member's token reads back");
}

}  // namespace
}  // namespace zkgate::fuzz

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string bytes(data, data + size);
  zkgate::fuzz::Read(bytes);
  zkgate::fuzz::Write(zkgate::fuzz::Fields(bytes));
  return 0;
}
