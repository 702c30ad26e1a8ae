#include "server/core/format/tokens.h"

#include <array>
#include <initializer_list>
#include <limits>

#include "absl/strings/str_cat.h"
#include "google/protobuf/io/coded_stream.h"

namespace zkgate::core {
namespace {

constexpr char kLockFormat = 'L';
constexpr char kMemberFormat = 'M';

std::string Head(char format, std::initializer_list<uint64_t> numbers) {
  std::string head(1, format);
  for (const uint64_t number : numbers) {
    std::array<uint8_t, 10> varint{};
    head.append(varint.data(), google::protobuf::io::CodedOutputStream::WriteVarint64ToArray(
                                   number, varint.data()));
  }
  return head;
}

// Leaves in `bytes` what follows the numbers, none of which is negative as an int64_t.
bool ConsumeHead(absl::string_view& bytes, char format, std::initializer_list<uint64_t*> numbers) {
  if (bytes.empty() || bytes[0] != format) return false;
  bytes.remove_prefix(1);
  google::protobuf::io::CodedInputStream in(reinterpret_cast<const uint8_t*>(bytes.data()),
                                            static_cast<int>(bytes.size()));
  for (uint64_t* number : numbers) {
    if (!in.ReadVarint64(number) || *number > std::numeric_limits<int64_t>::max()) return false;
  }
  bytes.remove_prefix(in.CurrentPosition());
  return true;
}

}  // namespace

std::string FormatLockToken(const LockToken& token) {
  const auto lease = static_cast<uint64_t>(absl::ToInt64Nanoseconds(token.lease));
  return absl::StrCat(Head(kLockFormat, {token.generation, lease, token.held ? 1U : 0U}),
                      token.secret, token.released);
}

std::optional<LockToken> ParseLockToken(absl::string_view bytes) {
  uint64_t generation = 0;
  uint64_t lease = 0;
  uint64_t held = 0;
  if (!ConsumeHead(bytes, kLockFormat, {&generation, &lease, &held}) || lease == 0 ||
      bytes.empty() || bytes.size() % kSecretBytes != 0 ||
      bytes.size() > (1 + kMostReleasedAhead) * kSecretBytes) {
    return std::nullopt;
  }
  return LockToken{.secret = std::string(bytes.substr(0, kSecretBytes)),
                   .generation = generation,
                   .lease = absl::Nanoseconds(static_cast<int64_t>(lease)),
                   .held = held != 0,
                   .released = std::string(bytes.substr(kSecretBytes))};
}

std::string FormatMemberToken(const MemberToken& token) {
  return Head(kMemberFormat, {static_cast<uint64_t>(token.birth), token.generation}) + token.id;
}

std::optional<MemberToken> ParseMemberToken(absl::string_view bytes) {
  uint64_t birth = 0;
  uint64_t generation = 0;
  if (!ConsumeHead(bytes, kMemberFormat, {&birth, &generation}) || birth == 0 || bytes.empty()) {
    return std::nullopt;
  }
  return MemberToken{
      .birth = static_cast<int64_t>(birth), .generation = generation, .id = std::string(bytes)};
}

}  // namespace zkgate::core
