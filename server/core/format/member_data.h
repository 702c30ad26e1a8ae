#ifndef ZKGATE_SERVER_CORE_FORMAT_MEMBER_DATA_H_
#define ZKGATE_SERVER_CORE_FORMAT_MEMBER_DATA_H_

#include <string>

#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "zkgate/v1/coordination.pb.h"

namespace zkgate::core {

// The metadata key in which Spring Cloud keeps an instance's status.
inline constexpr char kStatusKey[] = "instance_status";

// Curator's discovery JSON. Spring Cloud finds metadata and status only in a payload of its own
// class, and a Curator user without that class can read no member that has one.
std::string FormatMemberData(absl::string_view service, const v1::Member& member,
                             absl::Time registered, bool spring_payload = true);

// "host", "host:port" or "[IPv6]:port".
std::string FormatMemberText(const v1::Member& member);

// Reads Curator, Spring, serverset and nerve JSON, and "host" or "host:port" as text. Anything
// else gives MEMBER_STATUS_UNKNOWN. Sets every field but `id`.
v1::Member ParseMemberData(absl::string_view data);

// Whether `text` could be a host name or an IP address: it has no space, control character or
// punctuation that neither has.
bool IsHost(absl::string_view text);

}  // namespace zkgate::core

#endif  // ZKGATE_SERVER_CORE_FORMAT_MEMBER_DATA_H_
