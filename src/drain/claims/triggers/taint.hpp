// Fires on a node's taints.
#pragma once

#include <algorithm>

#include "claims/claim.hpp"

namespace draino::drain::triggers {

inline void taint(const NodeView& view, const BoundPolicy& policy, Claim& claim) {
  for (const policy::TaintTrigger& trigger : policy.spec->taints) {
    const auto matches = [&](const model::Taint& each) { return trigger.matches(each); };
    if (std::ranges::any_of(view.node().taints, matches)) claim.fire("taint " + trigger.text());
  }
}

}  // namespace draino::drain::triggers
