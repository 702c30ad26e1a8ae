#include "server/core/base/paths.h"

#include <string>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "server/core/base/status.h"
#include "server/core/base/text.h"

namespace zkgate::core {
namespace {

std::string Utf8Of(char32_t code) {
  const auto tail = [code](int shift) { return static_cast<char>(0x80 | (code >> shift & 0x3F)); };
  if (code < 0x80) return {static_cast<char>(code)};
  if (code < 0x800) return {static_cast<char>(0xC0 | code >> 6), tail(0)};
  if (code < 0x10000) return {static_cast<char>(0xE0 | code >> 12), tail(6), tail(0)};
  return {static_cast<char>(0xF0 | code >> 18), tail(12), tail(6), tail(0)};
}

TEST(Paths, EveryCharacterIsAllowedExactlyWhenZooKeeperAllowsIt) {
  for (char32_t code = 0; code < 0x10100; ++code) {
    const bool forbidden = code <= 0x1F || (code >= 0x7F && code <= 0x9F) ||
                           (code >= 0xD800 && code <= 0xF8FF) || code >= 0xFFF0;
    ASSERT_EQ(CheckPath("name", "/a" + Utf8Of(code) + "b").ok(), !forbidden) << uint32_t{code};
  }
}

TEST(Paths, SegmentsMustBeProper) {
  for (const char* path : {"/", "/a", "/a/.b", "/...", "/a b"}) {
    EXPECT_TRUE(CheckPath("name", path).ok()) << path;
  }
  for (const char* path : {"", "a", "/a/", "//", "/a//b", "/.", "/a/../b", "/\xC3"}) {
    EXPECT_FALSE(CheckPath("name", path).ok()) << path;
  }
}

TEST(Paths, AncestryGoesByWholeSegments) {
  EXPECT_THAT(Lineage("/a/bc/d"), testing::ElementsAre("/a", "/a/bc", "/a/bc/d"));
  EXPECT_THAT(Lineage("/"), testing::IsEmpty());
  EXPECT_TRUE(IsWithin("/a/b", "/a"));
  EXPECT_TRUE(IsWithin("/a", "/"));
  EXPECT_FALSE(IsWithin("/ab", "/a"));
}

TEST(Quote, GivesShortValidTextOnOneLine) {
  EXPECT_EQ(Quote("锁\n\x1B"), R"("锁\n\x1b")");
  std::string chinese;
  for (int i = 0; i < 1000; ++i) chinese += "锁";
  EXPECT_THAT(Quote(chinese), testing::EndsWith("锁...\""));
  EXPECT_LT(Quote(chinese).size(), 210U);
  EXPECT_TRUE(IsUtf8(Quote("\xFF\xFE")));
}

}  // namespace
}  // namespace zkgate::core
