// How holders and waiters are shown.

#ifndef ZKGATE_CLIENT_CTL_COMMANDS_CLAIMS_H_
#define ZKGATE_CLIENT_CTL_COMMANDS_CLAIMS_H_

#include <string>

#include "client/ctl/frame/output.h"
#include "zkgate/v1/coordination.pb.h"

namespace zkgate::ctl {

using Claims = google::protobuf::RepeatedPtrField<v1::Claim>;

Json ClaimsJson(const Claims& claims);
Json LockJson(const std::string& name, const v1::DescribeLockResponse& lock);

// One row for each claim, in queue order.
std::string ClaimTable(const v1::DescribeLockResponse& lock);

}  // namespace zkgate::ctl

#endif  // ZKGATE_CLIENT_CTL_COMMANDS_CLAIMS_H_
