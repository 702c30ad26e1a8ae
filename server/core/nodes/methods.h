#ifndef ZKGATE_SERVER_CORE_NODES_METHODS_H_
#define ZKGATE_SERVER_CORE_NODES_METHODS_H_

#include "server/core/services.h"

namespace zkgate::core {

// The parts of AddNodeMethods, each in the file of its calls.
void AddNodeReadMethods(Methods& methods);
void AddNodeWriteMethods(Methods& methods);
void AddEphemeralMethod(Methods& methods);
void AddDeleteTreeMethod(Methods& methods);
void AddNodeWatchMethod(Methods& methods);

}  // namespace zkgate::core

#endif  // ZKGATE_SERVER_CORE_NODES_METHODS_H_
