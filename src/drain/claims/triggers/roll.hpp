// Plans a turn for each node that existed when its roll began.
#pragma once

#include "claims/claim.hpp"
#include "types/past_turns.hpp"

namespace draino::drain::triggers {

inline void roll(const NodeView& view, const BoundPolicy& policy, Claim& claim) {
  if (policy.spec->roll.empty()) return;
  const std::string work = rollWork(*policy.spec);
  const std::string key = doneKey(policy.spec->ns, work);
  const bool done = lastTurnIn(view.node(), *policy.spec, work).has_value();
  const std::optional<model::WallTime> since = view.rollSince(policy);
  if (!since && !done) claim.pend("the roll has not begun");
  if (!since || view.node().createdAt >= *since) return;
  claim.counts.emplace_back(Count::RollNodes, startKey(policy.id, work));
  if (!done) claim.plan(work, key);
}

}  // namespace draino::drain::triggers
