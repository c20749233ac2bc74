// Holds planned work until that of the policies in its `after` is complete, and has soaked.
#pragma once

#include <fmt/format.h>

#include "gates/gates.hpp"
#include "turns/predecessors.hpp"

namespace draino::drain::gates {

inline std::optional<Hold> after(const NodeView& view, const Claim& claim) {
  for (const std::string& id : predecessorsOf(claim.settings())) {
    const std::string name = id.substr(id.find('/') + 1);
    const BoundPolicy* policy = view.actingPolicy(id);
    std::string why = whyNotAfter(view, policy, *claim.policy);
    if (why.empty() && hasRolledSince(view, view.node(), *policy, *claim.policy)) why = kStillHasLastRoll;
    if (!why.empty()) return Reason{Why::After, fmt::format("it goes after {}, which {}", name, why)};
    if (const std::optional<model::WallTime> end = endOfLastSoak(view, *policy); end && !view.passed(*end)) {
      return Reason{Why::After, fmt::format("it goes after {}, which must stay well until {} (soak)", name,
                                            model::formatTimestamp(*end))};
    }
  }
  return std::nullopt;
}

}  // namespace draino::drain::gates
