#ifndef ZKGATE_TESTS_SUPPORT_RPC_H_
#define ZKGATE_TESTS_SUPPORT_RPC_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "grpcpp/channel.h"
#include "grpcpp/client_context.h"
#include "tests/support/wait.h"

namespace zkgate::test {

using Channel = std::shared_ptr<grpc::Channel>;

// A channel with a TCP connection of its own, which reconnects quickly.
Channel Connect(const std::string& address);

// The status of a finished call, with the reason from its trailing metadata for ReasonOf.
absl::Status StatusOf(const grpc::Status& status, const grpc::ClientContext& context);

// A unary call: Call(channel, &v1::Coordination::Stub::DescribeLock, request).
template <typename Stub, typename Request, typename Response>
absl::StatusOr<Response> Call(const Channel& channel,
                              grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&,
                                                           Response*),
                              const Request& request) {
  Stub stub(channel);
  grpc::ClientContext context;
  context.set_deadline(std::chrono::system_clock::now() + absl::ToChronoSeconds(kPatience));
  Response response;
  const grpc::Status status = (stub.*method)(&context, request, &response);
  if (!status.ok()) return StatusOf(status, context);
  return response;
}

// A unary call in wire format, for services that have no stubs here and for malformed messages.
// `method` is "/package.Service/Method".
absl::StatusOr<std::string> CallWithBytes(const Channel& channel, const std::string& method,
                                          const std::string& request);

// Rises with each call, from 1.
uint64_t NextRequestId();

// Whether gRPC health says SERVING for the server as a whole.
bool IsServing(const Channel& channel);

}  // namespace zkgate::test

#endif  // ZKGATE_TESTS_SUPPORT_RPC_H_
