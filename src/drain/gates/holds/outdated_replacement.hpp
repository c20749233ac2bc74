// Holds a new node that is as outdated as the one that it replaces.
#pragma once

#include <algorithm>

#include "claims/actions.hpp"
#include "gates/gates.hpp"
#include "types/work_names.hpp"

namespace draino::drain::gates {

// A creationTimestamp has whole seconds. This keeps the nodes that join together apart from their replacements.
inline constexpr model::Duration kLeastAgeToReplace = std::chrono::seconds(3);

/// If new nodes come outdated too, replacing them would never end.
inline std::optional<Hold> outdatedReplacement(const NodeView& view, const Claim& claim) {
  if (claim.settings().outdated.empty()) return std::nullopt;
  // In a turn of several nodes, the claim is that on the first.
  const std::vector<Claim> planned = readClaims(view).planned;
  const auto own = std::ranges::find(planned, claim.policy, &Claim::policy);
  if (own == planned.end() || own->fired != std::vector{outdatedWork(claim.settings())}) return std::nullopt;
  if (const auto since = view.replacingSince(*claim.policy); since && view.node().createdAt >= *since) {
    return Reason{
        Why::OutdatedReplacement,
        "it joined after an outdated node was removed, and is outdated too; mend the image, and start a roll"};
  }
  const auto replaces = [&](const std::string& name) {
    return view.settings().action(name)->until == policy::Action::Until::Gone;
  };
  if (std::ranges::none_of(actionsOf(view, *claim.policy).actions, replaces) ||
      view.passed(view.tracked().joinedAt + kLeastAgeToReplace)) {
    return std::nullopt;
  }
  return Reason{Why::NewNode, "the node has only just joined"};
}

}  // namespace draino::drain::gates
