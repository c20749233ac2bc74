#pragma once

#include <algorithm>

#include "gates/gates.hpp"
#include "planned/work.hpp"
#include "repairs/ladder.hpp"
#include "triggers/triggers.hpp"

namespace draino::drain::gates {

// A creationTimestamp has whole seconds. This keeps the nodes that join together apart from their replacements.
inline constexpr model::Duration kLeastAgeToReplace = std::chrono::seconds(3);

/// If new nodes come outdated too, replacing them would never end.
inline std::optional<Reason> outdatedReplacement(const NodeView& view, const BoundPolicy& policy) {
  if (policy.spec->outdated.empty()) return std::nullopt;
  const Triggers triggers = readTriggers(view);
  const auto work = std::ranges::find(triggers.planned, &policy, &TriggerResult::policy);
  const std::vector onlyOutdated{outdatedWork(*policy.spec)};
  if (work == triggers.planned.end() || work->fired != onlyOutdated) return std::nullopt;
  if (const auto since = view.replacingSince(policy); since && view.node().createdAt >= *since) {
    return Reason{
        Why::OutdatedReplacement,
        "it joined after an outdated node was removed, and is outdated too; mend the image, and start a roll"};
  }
  const auto replaces = [&](const std::string& name) {
    return view.settings().action(name)->until == policy::Action::Until::Gone;
  };
  if (std::ranges::none_of(ladderOf(view, policy).actions, replaces) ||
      view.passed(view.tracked().joinedAt + kLeastAgeToReplace)) {
    return std::nullopt;
  }
  return Reason{Why::NewNode, "the node has only just joined"};
}

}  // namespace draino::drain::gates
