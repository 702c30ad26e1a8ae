#include "server/core/format/member_data.h"

#include <string>

#include "absl/strings/str_cat.h"
#include "gtest/gtest.h"

namespace zkgate::core {
namespace {

std::string Summary(absl::string_view data) {
  const v1::Member member = ParseMemberData(data);
  EXPECT_EQ(member.data(), data);
  return absl::StrCat(member.address(), " ", member.port(), " ",
                      v1::MemberStatus_Name(member.status()).substr(14));
}

TEST(MemberData, WhatTheGatewayWritesComesBackWhole) {
  v1::Member member;
  member.set_address("主机.example");
  member.set_port(65535);
  member.set_status(v1::MEMBER_STATUS_DRAINING);
  (*member.mutable_metadata())["quote\"\n"] = std::string("nul\0\\", 5);
  v1::Member read = ParseMemberData(FormatMemberData("orders", member, absl::UnixEpoch()));
  read.clear_data();
  EXPECT_EQ(read.DebugString(), member.DebugString());
}

TEST(MemberData, TextIsReadAsPeopleSaveIt) {
  EXPECT_EQ(Summary("Server1"), "Server1 0 UP");
  EXPECT_EQ(Summary("\xEF\xBB\xBF  host:80\r\n\r\n"), "host 80 UP");
  EXPECT_EQ(Summary("[::1]:8080"), "::1 8080 UP");
  EXPECT_EQ(Summary("fe80::1"), "fe80::1 0 UP");
  EXPECT_EQ(Summary("10.0.0.1"), "10.0.0.1 0 UP");
}

TEST(MemberData, AnAddressHasNoPortAndNothingInvisible) {
  for (const char* address : {"host:80", "\uFEFFhost", "host\u00A0", "ho\u200Bst", "host\u3000"}) {
    EXPECT_FALSE(IsHost(address)) << address;
  }
}

TEST(MemberData, OtherRegistriesJsonIsUnderstood) {
  EXPECT_EQ(Summary("\xEF\xBB\xBF"
                    R"({"address": "a", "port": null, "sslPort": 443})"),
            "a 443 UP");
  EXPECT_EQ(Summary(R"({"address": "a", "port": 1, "enabled": false})"), "a 1 DRAINING");
  EXPECT_EQ(Summary(R"({"host": "n", "port": "2", "labels": {"zone": "x"}})"), "n 2 UP");
  EXPECT_EQ(Summary(R"({"serviceEndpoint": {"host": "s", "port": 3}, "status": "STOPPING"})"),
            "s 3 DRAINING");
}

TEST(MemberData, AnythingElseIsUnknown) {
  for (const std::string& data :
       {std::string(), std::string("two words"), std::string("host:65536"), std::string("\xFF"),
        std::string("{}"), std::string(R"({"address": 7})"), std::string("[1]"),
        std::string(R"({"address": "a", "port": -1})"), std::string(R"({"serviceEndpoint": 1})"),
        std::string(400'000, '[') + std::string(400'000, ']')}) {
    EXPECT_EQ(Summary(data), " 0 UNKNOWN") << data.substr(0, 40);
  }
}

}  // namespace
}  // namespace zkgate::core
