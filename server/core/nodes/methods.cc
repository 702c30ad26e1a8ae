#include "server/core/nodes/methods.h"

namespace zkgate::core {

void AddNodeMethods(Methods& methods) {
  AddNodeReadMethods(methods);
  AddNodeWriteMethods(methods);
  AddEphemeralMethod(methods);
  AddDeleteTreeMethod(methods);
  AddNodeWatchMethod(methods);
}

}  // namespace zkgate::core
