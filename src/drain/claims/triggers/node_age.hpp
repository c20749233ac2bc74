// Plans a turn for a node that is older than maxNodeAge.
#pragma once

#include "claims/claim.hpp"
#include "types/past_turns.hpp"

namespace draino::drain::triggers {

/// A reboot makes a node no younger, so after its turn its age counts from then.
inline void nodeAge(const NodeView& view, const BoundPolicy& policy, Claim& claim) {
  const std::optional<model::Duration>& maxAge = policy.spec->maxNodeAge;
  if (!maxAge) return;
  const std::string key = doneKey(policy.spec->ns, kAgeWork);
  const model::WallTime since = lastTurnIn(view.node(), *policy.spec, kAgeWork).value_or(view.node().createdAt);
  // By a clock that is far ahead every node is old as it joins, and replacing them would never end.
  if (view.passed(since + *maxAge) && view.passed(view.tracked().joinedAt + *maxAge)) {
    claim.plan("maxNodeAge " + model::formatDuration(*maxAge), key);
  }
}

}  // namespace draino::drain::triggers
