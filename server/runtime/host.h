#ifndef ZKGATE_SERVER_RUNTIME_HOST_H_
#define ZKGATE_SERVER_RUNTIME_HOST_H_

#include <array>
#include <cstdint>
#include <string>

#include "absl/time/time.h"
#include "server/core/ports.h"

namespace zkgate::runtime {

// The machine: its clock, its randomness and the log.
class Host : public core::HostPort {
 public:
  // Sends the log, gRPC's and Protobuf's included, to stderr.
  Host();

  // Never steps, and keeps running while the machine is suspended. It starts at the time of day.
  absl::Time Now() const;

  uint64_t Random() override;
  void Log(core::Severity severity, const std::string& message) override;

 private:
  absl::Time boot_;
  std::array<uint64_t, 32> random_{};
  size_t random_left_ = 0;
};

}  // namespace zkgate::runtime

#endif  // ZKGATE_SERVER_RUNTIME_HOST_H_
