// The processes below this one. With PR_SET_CHILD_SUBREAPER that is all that it has ever started,
// whatever process group or session they have moved to.

#ifndef ZKGATE_CLIENT_CTL_CHILD_DESCENDANTS_H_
#define ZKGATE_CLIENT_CTL_CHILD_DESCENDANTS_H_

namespace zkgate::ctl {

// Sends TERM, and CONT so that a stopped process can act on it.
void TerminateDescendants();

// Sends KILL until none is left, and reaps them.
void KillDescendants();

}  // namespace zkgate::ctl

#endif  // ZKGATE_CLIENT_CTL_CHILD_DESCENDANTS_H_
