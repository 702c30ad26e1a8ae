#include "server/core/format/member_data.h"

#include <string>

#include "server/core/base/text.h"
#include "tests/fuzz/fuzz.h"

namespace zkgate::fuzz {
namespace {

bool SameEndpoint(const v1::Member& a, const v1::Member& b) {
  return a.address() == b.address() && a.port() == b.port();
}

void RequireJsonReadsBack(const v1::Member& member) {
  const v1::Member read =
      core::ParseMemberData(core::FormatMemberData("web", member, absl::UnixEpoch()));
  Require(SameEndpoint(read, member) && read.status() == member.status(), "a member reads back");
  Require(read.metadata_size() == member.metadata_size(), "it has as much metadata");
  for (const auto& [key, value] : member.metadata()) {
    Require(read.metadata().contains(key) && read.metadata().at(key) == value, "that is the same");
  }
}

void Read(const std::string& data) {
  const v1::Member member = core::ParseMemberData(data);
  Require(member.data() == data, "the node's bytes are passed on");
  // One string that is not UTF-8 would make a whole list unreadable.
  Require(v1::Member().ParseFromString(member.SerializeAsString()), "a client can read the member");
  if (member.status() == v1::MEMBER_STATUS_UNKNOWN) {
    return Require(SameEndpoint(member, {}) && member.metadata().empty(), "nothing is half read");
  }
  Require(member.status() != v1::MEMBER_STATUS_UNSPECIFIED, "the status is set");
  Require(!member.address().empty() && member.port() <= 65535, "the member can be dialled");
  RequireJsonReadsBack(member);
}

void Write(Fields fields) {
  v1::Member member;
  member.set_address(fields.Text());
  if (!core::IsHost(member.address())) return;
  member.set_port(fields.Number(2));
  Require(SameEndpoint(core::ParseMemberData(core::FormatMemberText(member)), member),
          "an address as text reads back");

  member.set_status(fields.Flag() ? v1::MEMBER_STATUS_UP : v1::MEMBER_STATUS_DRAINING);
  member.set_id(core::AsText(fields.Text()));
  while (fields.Flag()) {
    const std::string key = core::AsText(fields.Text());
    if (key != core::kStatusKey) (*member.mutable_metadata())[key] = core::AsText(fields.Text());
  }
  RequireJsonReadsBack(member);
}

}  // namespace
}  // namespace zkgate::fuzz

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string bytes(data, data + size);
  zkgate::fuzz::Read(bytes);
  zkgate::fuzz::Write(zkgate::fuzz::Fields(bytes));
  return 0;
}
