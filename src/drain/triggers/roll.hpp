#pragma once

#include "planned/work.hpp"
#include "triggers/triggers.hpp"

namespace draino::drain::triggers {

inline void roll(const NodeView& view, const BoundPolicy& policy, TriggerResult& result) {
  if (policy.spec->roll.empty()) return;
  const std::string work = rollWork(*policy.spec);
  const std::string key = doneKey(policy.spec->ns, work);
  const bool done = view.node().maintenance.done.contains(key);
  const std::optional<model::WallTime> since = view.rollSince(policy);
  if (!since && !done) result.pend("the roll has not begun");
  if (!since || view.node().createdAt >= *since) return;
  result.tallies.emplace_back(Count::RollNodes, startKey(policy.id, work));
  if (done) return;
  result.tallies.emplace_back(Count::RollNodesLeft, startKey(policy.id, work));
  result.plan(work, key);
}

}  // namespace draino::drain::triggers
