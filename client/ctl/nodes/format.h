#ifndef ZKGATE_CLIENT_CTL_NODES_FORMAT_H_
#define ZKGATE_CLIENT_CTL_NODES_FORMAT_H_

#include <string>
#include <vector>

#include "zkgate/v1/nodes.pb.h"

namespace zkgate::ctl {

// How answers about one node are printed: as zkCli prints them, or as JSON.
struct NodeFormat {
  std::string path = {};
  bool json = false;
  bool with_stat = false;  // JSON always has the stat.
  bool raw = false;        // Data with nothing added or escaped.

  std::string Stat(const v1::NodeStat& stat) const;
  std::string Data(const std::string& data, const v1::NodeStat& stat) const;
  std::string Children(const google::protobuf::RepeatedPtrField<std::string>& names,
                       const v1::NodeStat& stat) const;
  std::string Tree(const std::vector<std::string>& paths) const;
  // Empty but for JSON.
  std::string Missing() const;
  std::string Created() const;
  std::string Deleted(uint64_t nodes) const;
};

}  // namespace zkgate::ctl

#endif  // ZKGATE_CLIENT_CTL_NODES_FORMAT_H_
