#include "server/zookeeper/library_hooks.h"

#include <zookeeper/zookeeper.h>

#include <atomic>
#include <limits>

namespace zkgate::zookeeper {
namespace {

constexpr uint32_t kIdMask = std::numeric_limits<int32_t>::max();
// It starts just short of the wrap, so that every run and every test goes through it.
std::atomic<uint32_t> last_request_id = kIdMask - 100;

}  // namespace

int32_t LastRequestId() { return static_cast<int32_t>(last_request_id & kIdMask); }

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): the linker's names.
extern "C" {

// The library's own counter runs on into the negative ids that the protocol reserves, and the
// process then crashes.
int32_t __wrap_get_xid() {
  uint32_t id = 0;
  while (id == 0) id = ++last_request_id & kIdMask;
  return static_cast<int32_t>(id);
}

int __real_adaptor_send_queue(zhandle_t* handle, int timeout);

// The library writes each request as it is submitted, and if that fails it closes the socket but
// keeps the request, half sent, for the next connection. With this a submit only queues, and
// zookeeper_process writes, which does clean up. A timeout is given only when closing.
int __wrap_adaptor_send_queue(zhandle_t* handle, int timeout) {
  return timeout == 0 ? ZOK : __real_adaptor_send_queue(handle, timeout);
}

}  // extern "C"
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

}  // namespace zkgate::zookeeper
