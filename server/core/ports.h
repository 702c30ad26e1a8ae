// Everything that the core asks of the world. No port may call back into the core from inside one
// of these calls.

#ifndef ZKGATE_SERVER_CORE_PORTS_H_
#define ZKGATE_SERVER_CORE_PORTS_H_

#include <cstdint>
#include <memory>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "server/core/zookeeper_port.h"

namespace zkgate::core {

// Names one call, streaming or not. Never reused.
using StreamId = uint64_t;

// A serialised response, shared by every stream that gets it.
using Payload = std::shared_ptr<const std::string>;

class StreamPort {
 public:
  virtual ~StreamPort() = default;

  // The next Write on the stream comes only after OnWritten.
  virtual void Write(StreamId stream, Payload payload) = 0;
  // Ends the stream after any write in flight. ReasonOf(status) goes into the trailer.
  virtual void Finish(StreamId stream, const absl::Status& status) = 0;
};

// What a transport reports of its streams, unary calls included.
class StreamEvents {
 public:
  virtual ~StreamEvents() = default;

  // `method` is gRPC's path, such as "/zkgate.v1.Coordination/Lock". Streams that share a
  // connection share `peer`.
  virtual void OnOpen(StreamId stream, absl::string_view method, const std::string& peer) = 0;
  virtual void OnRequest(StreamId stream, absl::string_view bytes) = 0;
  virtual void OnHalfClose(StreamId stream) = 0;
  virtual void OnWritten(StreamId stream) = 0;
  // The stream is over, whoever ended it. Comes exactly once for each OnOpen.
  virtual void OnClosed(StreamId stream) = 0;
};

enum class Severity { kInfo, kWarning, kError };

class HostPort {
 public:
  virtual ~HostPort() = default;

  // Unpredictable in production: resume secrets are made of these.
  virtual uint64_t Random() = 0;
  virtual void Log(Severity severity, const std::string& message) = 0;
};

struct Ports {
  ZooKeeperPort& zookeeper;
  StreamPort& streams;
  HostPort& host;
};

}  // namespace zkgate::core

#endif  // ZKGATE_SERVER_CORE_PORTS_H_
