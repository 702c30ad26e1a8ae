#ifndef ZKGATE_SERVER_CORE_CALL_LEASE_H_
#define ZKGATE_SERVER_CORE_CALL_LEASE_H_

#include <algorithm>

#include "absl/time/time.h"

namespace zkgate::core {

// A lease, counted from when the gateway received the request that renewed it. The client counts
// from when it sent that request, which is earlier.
class Lease {
 public:
  Lease(absl::Duration length, absl::Time now) : length_(length), renewed_(now) {}

  void Renew(absl::Time now) { renewed_ = now; }
  void Cap(absl::Duration longest) { length_ = std::min(length_, longest); }

  absl::Duration length() const { return length_; }
  // As the client is told.
  absl::Time end() const { return renewed_ + length_; }
  // When even a client whose clock is 2% slower has seen it end.
  absl::Time safely_over() const { return end() + length_ / 50; }

 private:
  absl::Duration length_;
  absl::Time renewed_;
};

}  // namespace zkgate::core

#endif  // ZKGATE_SERVER_CORE_CALL_LEASE_H_
