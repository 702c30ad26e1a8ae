#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "nlohmann/json.hpp"
#include "tests/bench/contestant.h"
#include "tests/support/files.h"
#include "tests/support/process.h"
#include "tests/support/zookeeper.h"

namespace zkgate::bench {
namespace {

class Curator : public Contestant {
 public:
  explicit Curator(const std::string& zookeeper)
      : jvm_({"java", "-cp", test::ZooKeeperClassPath() + ":" + ZKGATE_CURATOR_CLASS_PATH,
              "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn", ZKGATE_CURATOR_SOURCE, zookeeper}) {}

  Sample Run(const Workload& workload, absl::Duration duration) override {
    const std::string file = folder_.path() / absl::StrCat(++runs_, ".json");
    jvm_.Write(absl::StrFormat("%s %d %d %d %d %s\n", workload.name, workload.clients,
                               workload.locks, workload.connections,
                               absl::ToInt64Milliseconds(duration), file));
    absl::SleepFor(duration);  // Polling meanwhile would take processor time from Curator.
    jvm_.AwaitOut(absl::StrCat("/", runs_, ".json\n"), 4 * test::kPatience);
    const auto result = nlohmann::json::parse(test::ReadFile(file));
    return {.elapsed = absl::Nanoseconds(result.at("elapsed_ns").get<int64_t>()),
            .cycle_ms = result.at("cycle_ms").get<std::vector<double>>(),
            .failures = result.at("failures").get<int64_t>(),
            .violations = result.at("violations").get<int64_t>()};
  }

 private:
  test::TempDir folder_;
  test::Process jvm_;
  int runs_ = 0;
};

}  // namespace

std::unique_ptr<Contestant> NewCurator(const std::string& zookeeper) {
  return std::make_unique<Curator>(zookeeper);
}

}  // namespace zkgate::bench
