// Takes on the cordons that planetlabs/draino left.
#pragma once

#include <algorithm>

#include "claims/claim.hpp"
#include "draino/model/text.hpp"

namespace draino::drain::triggers {

/// Whether a condition for which planetlabs/draino cordoned the node still has that status.
inline bool legacyConditionHolds(const model::Node& node, bool orIsUnknown) {
  return std::ranges::any_of(model::split(node.legacyConditions, ';'), [&](std::string_view entry) {
    const auto parts = model::split(entry.substr(0, entry.find(',')), '=');
    const model::Condition* found = parts.size() == 2 ? node.condition(parts[0]) : nullptr;
    return found != nullptr && (model::toString(found->status) == parts[1] ||
                                (orIsUnknown && found->status == model::ConditionStatus::Unknown));
  });
}

/// The policy that adopts the cordon which planetlabs/draino left. Null if there is none to adopt.
inline const BoundPolicy* adopterOf(const NodeView& view) {
  const model::Node& node = view.node();
  if (!node.unschedulable || node.record || view.tracked().legacyCordonLifted || !legacyConditionHolds(node, false)) {
    return nullptr;
  }
  const auto found = std::ranges::find_if(view.policies(), &BoundPolicy::acts);
  return found == view.policies().end() ? nullptr : *found;
}

/// An adopted cordon lasts as long as its condition, even if the policy does not list that.
inline void legacyCordon(const NodeView& view, const BoundPolicy& policy, Claim& claim) {
  const model::Record* record = view.record();
  if (record != nullptr && record->adopted && record->policy == policy.id && legacyConditionHolds(view.node(), true)) {
    claim.pend("the old draino's condition still holds");
  }
}

}  // namespace draino::drain::triggers
