#ifndef ZKGATE_CLIENT_CTL_NODES_COMPLETION_H_
#define ZKGATE_CLIENT_CTL_NODES_COMPLETION_H_

#include <string>
#include <vector>

#include "client/ctl/frame/command.h"

namespace zkgate::ctl {

// The commands or the paths that `word` could become, after the words `before`. A path that ends in
// "/" has children.
std::vector<std::string> Completions(const Commands& commands, Context& context,
                                     const std::vector<std::string>& before,
                                     const std::string& word);

}  // namespace zkgate::ctl

#endif  // ZKGATE_CLIENT_CTL_NODES_COMPLETION_H_
