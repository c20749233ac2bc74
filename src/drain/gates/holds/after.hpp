// Holds planned work until that of the policies in its `after` is complete, and has soaked.
#pragma once

#include <fmt/format.h>

#include "claims/claim.hpp"
#include "gates/gates.hpp"
#include "turns/waves.hpp"

namespace draino::drain::gates {

/// Empty if the policy's planned work is complete, as `drainoctl roll status` would have it.
inline std::string whyIncomplete(const ServiceView& view, const BoundPolicy* policy) {
  if (policy == nullptr) return "does not act";
  if (causeOfHalt(view, policy->id) != nullptr) return "is halted";
  if (policy->spec->roll.empty()) return view.counted(Count::PolicyNodesLeft, policy->id) > 0 ? "has nodes left" : "";
  const std::string key = startKey(policy->id, rollWork(*policy->spec));
  const model::RollStart* start = view.rollStart(key);
  if (start == nullptr) return "has not begun its roll";
  if (view.counted(Count::RollNodesLeft, key) > 0) return "has nodes left";
  const bool skipped = view.counted(Count::RollSkipped, key) > 0 || (start->gone && start->gone->skipped > 0);
  return skipped ? "has skipped nodes, so its roll is not complete" : "";
}

/// Such as one whose selector has a slip, or whose nodes have all been removed.
inline bool hasProvedNothing(const ServiceView& view, const BoundPolicy& earlier, const BoundPolicy& later) {
  if (earlier.spec->roll.empty() || later.spec->roll.empty()) return false;
  return view.counted(Count::RollNodesLeft, startKey(later.id, rollWork(*later.spec))) > 0 &&
         proofOfRoll(view, earlier).size() == 0;
}

inline std::optional<Hold> after(const NodeView& view, const Claim& claim) {
  for (const std::string& id : predecessorsOf(claim.settings())) {
    const std::string name = id.substr(id.find('/') + 1);
    const BoundPolicy* policy = view.actingPolicy(id);
    if (const std::string why = whyIncomplete(view, policy); !why.empty())
      return Reason{Why::After, fmt::format("it goes after {}, which {}", name, why)};
    if (hasProvedNothing(view, *policy, *claim.policy))
      return Reason{Why::After, fmt::format("it goes after {}, which has no node that is well after its roll", name)};
    const SettledTurns::OfWork& settled =
        view.settledIn(policy->spec->roll.empty() ? id : startKey(id, rollWork(*policy->spec)));
    if (settled.empty() || policy->spec->soak == model::Duration::zero()) continue;
    const model::WallTime end = settled.rbegin()->first + policy->spec->soak;
    if (!view.passed(end)) {
      return Reason{Why::After, fmt::format("it goes after {}, which must stay well until {} (soak)", name,
                                            model::formatTimestamp(end))};
    }
  }
  return std::nullopt;
}

}  // namespace draino::drain::gates
