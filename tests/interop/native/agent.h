// An agent is a long-lived program that runs the recipes of one real ZooKeeper client.
//
// The line "ID RECIPE ARGUMENT..." on its input starts a task in a thread. The task answers
// "ID TEXT" at each step, such as "held", and then waits for the line "ID" to go on. Its last
// answer is "done", the result of a query, or "error: ...".

#ifndef ZKGATE_TESTS_INTEROP_NATIVE_AGENT_H_
#define ZKGATE_TESTS_INTEROP_NATIVE_AGENT_H_

#include <optional>
#include <string>

#include "tests/support/process.h"

namespace zkgate::test {

enum class Agent { kCurator, kSpring, kListServers, kKazoo, kGo };

// One run of a recipe. Each agent starts with its first task, on ZooKeeper::Shared().
class NativeTask {
 public:
  NativeTask(Agent agent, const std::string& command);

  // The answer of the current step, if it has come.
  std::optional<std::string> Poll() const;
  // Waits for it.
  std::string Answer() const;
  // Goes on to the next step, and waits for its answer.
  std::string Next();
  // Goes on to the next step.
  void Proceed();

 private:
  Process& agent_;
  const std::string id_;
  size_t step_start_;  // Where the agent's output ended when the current step began.
};

inline std::string Ask(Agent agent, const std::string& command) {
  return NativeTask(agent, command).Answer();
}

}  // namespace zkgate::test

#endif  // ZKGATE_TESTS_INTEROP_NATIVE_AGENT_H_
