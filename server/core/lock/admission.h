#ifndef ZKGATE_SERVER_CORE_LOCK_ADMISSION_H_
#define ZKGATE_SERVER_CORE_LOCK_ADMISSION_H_

#include <algorithm>
#include <cstdint>

#include "absl/strings/string_view.h"
#include "server/core/format/claim_name.h"

namespace zkgate::core {

// The one rule for every kind of lock: a claim is admitted when fewer claims stand ahead of it than
// the smallest limit among itself and them. Give it the claims in queue order.
class Admission {
 public:
  // Once it has said no, it says no to every claim behind.
  bool Admits(uint32_t limit) {
    smallest_ = std::min(smallest_, limit);
    return ahead_++ < smallest_;
  }

 private:
  uint64_t ahead_ = 0;
  uint32_t smallest_ = kNoLimit;
};

// RevokeLock puts this in front of a claim's data, and the claim's gateway does the rest.
inline constexpr absl::string_view kRevokeMark = "__REVOKE__";

}  // namespace zkgate::core

#endif  // ZKGATE_SERVER_CORE_LOCK_ADMISSION_H_
