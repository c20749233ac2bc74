// Plans a turn for a node that runs an old version.
#pragma once

#include <algorithm>

#include "claims/claim.hpp"
#include "types/past_turns.hpp"

namespace draino::drain::triggers {

/// A node has one turn. If that leaves it outdated, another would too.
inline void outdated(const NodeView& view, const BoundPolicy& policy, Claim& claim) {
  for (const policy::VersionTest& test : policy.spec->outdated) {
    if (!test.appliesTo(view.node().info))
      claim.counts.emplace_back(Count::Incomparable, startKey(policy.id, std::string(test.name)));
  }
  const auto holds = [&](const policy::VersionTest& test) { return test.holds(view.node().info); };
  if (std::ranges::none_of(policy.spec->outdated, holds)) return;
  const std::string work = outdatedWork(*policy.spec);
  const std::string key = doneKey(policy.spec->ns, work);
  if (lastTurnIn(view.node(), *policy.spec, work)) {
    claim.counts.emplace_back(Count::StillOutdated, policy.id);
  } else {
    claim.plan(work, key);
  }
}

}  // namespace draino::drain::triggers
