// Fires on a node's conditions.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <chrono>

#include "claims/claim.hpp"

namespace draino::drain::triggers {

/// As Go prints it, which is the form of planetlabs/draino's annotation.
inline std::string goDuration(model::Duration duration) {
  const auto seconds = std::chrono::ceil<std::chrono::seconds>(duration).count();
  if (seconds < 60) return fmt::format("{}s", seconds);
  if (seconds < 3600) return fmt::format("{}m{}s", seconds / 60, seconds % 60);
  return fmt::format("{}h{}m{}s", seconds / 3600, seconds / 60 % 60, seconds % 60);
}

inline void condition(const NodeView& view, const BoundPolicy& policy, Claim& claim) {
  for (const policy::ConditionTrigger& trigger : policy.spec->conditions) {
    const model::Condition* found = view.node().condition(trigger.type);
    if (found == nullptr || found->status != trigger.status) continue;
    claim.unwell = true;
    const model::Moment due = view.tracked().since(*found) + trigger.duration;
    if (view.passed(due.steady)) {
      claim.fire(trigger.text(), trigger.duration);
      claim.legacyConditions += fmt::format("{}{}={},{}", claim.legacyConditions.empty() ? "" : ";", trigger.type,
                                            model::toString(trigger.status), goDuration(trigger.duration));
    } else {
      claim.pend(fmt::format("{} fires at {}", trigger.text(), model::formatTimestamp(due.wall)));
    }
  }
}

/// A condition that is Unknown clears nothing, if it fired on this node or went Unknown during the cordon.
inline void unknownCondition(const NodeView& view, const BoundPolicy& policy, Claim& claim) {
  const model::Record* record = view.record();
  if (record == nullptr) return;
  for (const policy::ConditionTrigger& trigger : policy.spec->conditions) {
    const model::Condition* found = view.node().condition(trigger.type);
    if (found == nullptr || found->status != model::ConditionStatus::Unknown) continue;
    const auto ofType = [&](const std::string& fired) { return fired.starts_with(trigger.type + '='); };
    if (view.tracked().since(*found).wall > record->cordonedAt || std::ranges::any_of(record->triggers, ofType)) {
      claim.pend(fmt::format("{} is Unknown, which clears nothing", trigger.type));
    }
  }
}

}  // namespace draino::drain::triggers
