// Two functions of the C client that the linker replaces with ours (see CMakeLists.txt).

#ifndef ZKGATE_SERVER_ZOOKEEPER_LIBRARY_HOOKS_H_
#define ZKGATE_SERVER_ZOOKEEPER_LIBRARY_HOOKS_H_

#include <cstdint>

namespace zkgate::zookeeper {

// The id that the library's latest request had.
int32_t LastRequestId();

}  // namespace zkgate::zookeeper

#endif  // ZKGATE_SERVER_ZOOKEEPER_LIBRARY_HOOKS_H_
