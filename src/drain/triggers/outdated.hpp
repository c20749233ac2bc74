#pragma once

#include <algorithm>

#include "planned/work.hpp"
#include "triggers/triggers.hpp"

namespace draino::drain::triggers {

/// A node has one turn. If that leaves it outdated, another would too.
inline void outdated(const NodeView& view, const BoundPolicy& policy, TriggerResult& result) {
  const auto holds = [&](const policy::VersionTest& test) { return test.holds(view.node().info); };
  if (std::ranges::none_of(policy.spec->outdated, holds)) return;
  const std::string work = outdatedWork(*policy.spec);
  const std::string key = doneKey(policy.spec->ns, work);
  if (view.node().maintenance.done.contains(key)) {
    result.tallies.emplace_back(Count::StillOutdated, policy.id);
  } else {
    result.plan(work, key);
  }
}

}  // namespace draino::drain::triggers
