#ifndef ZKGATE_CLIENT_CTL_NODES_JOBS_H_
#define ZKGATE_CLIENT_CTL_NODES_JOBS_H_

#include <atomic>
#include <functional>
#include <list>
#include <memory>
#include <optional>
#include <string>

#include "client/ctl/frame/outcome.h"

namespace zkgate::ctl {

// What goes on after a command has printed its answer: a watch, or an ephemeral node.
class Job {
 public:
  virtual ~Job() = default;

  // Prints the answer. From then on any thread may call `notify` to have Update run.
  virtual absl::Status Start(std::function<void()> notify) = 0;
  // Prints what has changed. An error ends the job.
  virtual absl::Status Update() = 0;
  virtual absl::Status End() { return absl::OkStatus(); }

  // Empty unless it is a watch.
  virtual std::string watched_path() const { return ""; }
};

// Runs jobs on the main thread: one until it is interrupted or, in the shell, many between
// commands.
class Jobs {
 public:
  Outcome Run(std::unique_ptr<Job> job);

  bool in_shell() const { return in_shell_; }
  void EnterShell() { in_shell_ = true; }

  // Whether Update has anything to do.
  bool notified() const { return notified_; }
  void Update(bool json);
  // Ends the watches on a path, or all of them, and returns how many there were.
  size_t Unwatch(const std::optional<std::string>& path);
  void EndAll(bool json);

 private:
  struct Entry {
    std::atomic<bool> notified = false;
    std::unique_ptr<Job> job;
  };

  Outcome Keep(std::unique_ptr<Job> job);

  bool in_shell_ = false;
  std::atomic<bool> notified_ = false;
  std::list<Entry> entries_;
};

}  // namespace zkgate::ctl

#endif  // ZKGATE_CLIENT_CTL_NODES_JOBS_H_
