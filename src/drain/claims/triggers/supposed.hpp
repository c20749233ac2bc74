// Fires on the nodes that a plan asks about.
#pragma once

#include "claims/claim.hpp"

namespace draino::drain::triggers {

/// For `drainoctl plan --node`.
inline void supposed(const NodeView& view, const BoundPolicy& policy, Claim& claim) {
  if (!view.tracked().supposed || claim.fires()) return;
  if (policy.spec->hasNodeTrigger() || policy.id == kStandInId) claim.fire("--node");
}

}  // namespace draino::drain::triggers
