#pragma once

#include <algorithm>

#include "triggers/triggers.hpp"

namespace draino::drain::triggers {

inline void taint(const NodeView& view, const BoundPolicy& policy, TriggerResult& result) {
  for (const policy::TaintTrigger& trigger : policy.spec->taints) {
    const auto matches = [&](const model::Taint& each) { return trigger.matches(each); };
    if (std::ranges::any_of(view.node().taints, matches)) result.fire("taint " + trigger.text());
  }
}

}  // namespace draino::drain::triggers
