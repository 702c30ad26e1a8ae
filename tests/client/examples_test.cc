// Runs the examples of docs/recipes.md, which CMakeLists.txt extracts from the page.

#include "tests/client/fixture.h"

struct Example {
  const char* name;
  absl::Status (*run)(const zkgate::client::Client&);
  const char* output;
};

// Defines the page's functions, and lists those that are examples in kExamples.
#include "recipes_examples.inc"

namespace zkgate::client {
namespace {

TEST_F(ClientTest, TheExamplesPrintWhatTheirPageShows) {
  const Client client = Must(MakeClient(gateway_.address()));
  for (const Example& example : kExamples) {
    testing::internal::CaptureStdout();
    const absl::Status status = example.run(client);
    EXPECT_EQ(testing::internal::GetCapturedStdout(), example.output) << example.name;
    EXPECT_EQ(status, absl::OkStatus()) << example.name;
  }
}

}  // namespace
}  // namespace zkgate::client
