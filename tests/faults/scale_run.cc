#include <iostream>

#include "absl/flags/flag.h"
#include "absl/flags/parse.h"
#include "gtest/gtest.h"
#include "tests/faults/scale.h"
#include "tests/support/wait.h"

ABSL_FLAG(int, restarts, 0, "Restarts every gateway under this many locks and as many members");
ABSL_FLAG(int, crowd, 0, "Kills a gateway that has this many members");

int main(int argc, char** argv) try {
  namespace test = zkgate::test;
  absl::ParseCommandLine(argc, argv);
  const int restarts = absl::GetFlag(FLAGS_restarts);
  const int crowd = absl::GetFlag(FLAGS_crowd);
  if (restarts <= 0 && crowd <= 0) test::Fail("give --restarts=COUNT or --crowd=COUNT");
  if (restarts > 0) test::RestartEveryGateway(test::Timing::FromFlags(), restarts);
  if (crowd > 0) test::KillCrowdedGateway(test::Timing::FromFlags(), crowd);
  if (testing::Test::HasFailure()) test::Fail("a gateway crashed");
  std::cout << "PASSED\n";
} catch (const std::exception& failure) {
  std::cout << "FAILED: " << failure.what() << "\n";
  return 1;
}
