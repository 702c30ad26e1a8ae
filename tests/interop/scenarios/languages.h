#ifndef ZKGATE_TESTS_INTEROP_SCENARIOS_LANGUAGES_H_
#define ZKGATE_TESTS_INTEROP_SCENARIOS_LANGUAGES_H_

#include <array>
#include <ostream>
#include <string>
#include <vector>

#include "tests/support/gateway.h"
#include "tests/support/process.h"

// Each language has the programs of client/examples (worker, service, watcher), and a probe from
// this folder that is built on the same code:
//
//   probe ADDRESS drop LOCK   Takes the lock, collects garbage and prints "held". After a line of
//                             input it loses the handle without releasing, and stays alive.
//   probe ADDRESS STEP NAME   For each line of input, takes that many steps and prints a line with
//                             the microseconds that each took. The steps are
//     count    Under the lock "counter", adds one to the number in the file NAME.
//     lock     Takes and releases the example's lock.
//     stream   The same with the bare stubs, on one stream.
//     join     Registers a member. It is timed until a watch on another connection has the member.
//     native-lock, native-join   With Kazoo or go-zookeeper. ADDRESS is then ZooKeeper's.

namespace zkgate::test {

inline constexpr std::array<const char*, 5> kLanguages = {"python", "go", "java", "node", "cpp"};

inline constexpr char kPython[] = ZKGATE_INTEROP_DIR "/venv/bin/python";
inline constexpr char kExamples[] = ZKGATE_SOURCE_DIR "/client/examples";

struct Launch {
  std::string language;
  std::string program;
  std::vector<std::string> arguments;
  // A file that stdout is appended to. One that programs share has their lines in order of time.
  std::string ledger{};
  // For benchmarks: the JVM has its usual compiler and collector.
  bool production = false;
};

// Shows what the program wrote to stderr if the test has failed.
class Program : public Process {
 public:
  explicit Program(const Launch& launch);
  ~Program();

 private:
  std::string title_;
};

// A gateway whose session cuts the examples' 10 s lease to about 5 s.
class QuickGateway : public Gateway {
 public:
  QuickGateway();
};
inline constexpr absl::Duration kSession = absl::Seconds(6);

// The ways to lose a gateway that a leased client must survive.
enum class Outage { kStoppedBesideAnother, kKilledAndRestarted, kSilentBesideAnother };

class Outages {
 public:
  explicit Outages(Outage outage);

  // What to give the clients.
  std::string addresses() const;
  void Strike();
  // A gateway that the outage spares.
  std::string other() const { return other_.address(); }

 private:
  Outage outage_;
  QuickGateway first_;
  QuickGateway other_;
};

void PrintTo(Outage outage, std::ostream* out);

}  // namespace zkgate::test

#endif  // ZKGATE_TESTS_INTEROP_SCENARIOS_LANGUAGES_H_
