#ifndef ZKGATE_CLIENT_CTL_NODES_WATCHES_H_
#define ZKGATE_CLIENT_CTL_NODES_WATCHES_H_

#include <memory>

#include "client/ctl/nodes/format.h"
#include "client/ctl/nodes/jobs.h"
#include "zkgate/client/nodes.h"

namespace zkgate::ctl {

enum class NodeAspect { kData, kStat, kChildren, kTree };

// Prints what the command would, and again after each change. With `announce` it first names the
// node that has changed.
std::unique_ptr<Job> MakeWatchJob(const client::Nodes& nodes, NodeAspect aspect, NodeFormat format,
                                  bool announce);

}  // namespace zkgate::ctl

#endif  // ZKGATE_CLIENT_CTL_NODES_WATCHES_H_
