// Has planned work keep to what the owners of a node's pool have set.
#pragma once

#include <algorithm>
#include <vector>

#include "gates/limits/cordon_limits.hpp"
#include "gates/limits/drain_limits.hpp"

namespace draino::drain::gates {

/// The policies that select the node, and that set a window or a limit in their own text. None binds a fault, or an
/// admin's request. Another installation's has its windows kept, but its limits are counted only there.
inline std::vector<const BoundPolicy*> ownersOf(const NodeView& view, const Claim& claim) {
  if (claim.work().urgent || (claim.kind == ClaimKind::Request && claim.isAdmins())) return {};
  std::vector<const BoundPolicy*> owners = view.policies();
  std::erase_if(owners, [](const BoundPolicy* policy) {
    return policy->standing == BoundPolicy::Standing::Retired || policy->spec->dryRun || !policy->spec->ownLimits.any();
  });
  return owners;
}

inline std::optional<Hold> ownersWindows(const NodeView& view, const Claim& claim) {
  for (const BoundPolicy* owner : ownersOf(view, claim)) {
    const auto opening = owner->spec->ownLimits.windows ? closedUntil(view, owner->spec->windows) : std::nullopt;
    if (opening) {
      return Reason{Why::OwnersWindow, "the next window of another policy that selects the node opens at " +
                                           model::formatTimestamp(*opening)};
    }
  }
  return std::nullopt;
}

/// An owner's own work waits only for what ends by itself, so no stranger can stop it by leaving a node drained.
template <Count kHolders>
std::optional<Hold> ownersSlots(const NodeView& view, const Claim& claim) {
  for (const BoundPolicy* owner : ownersOf(view, claim)) {
    if (!owner->acts() || !owner->spec->ownLimits.maxConcurrentDrains) continue;
    const bool own = owner->id == claim.policy->id;
    std::optional<Hold> hold =
        drainLimit(view.used(own ? Count::PoolAway : kHolders, owner->id),
                   owner->spec->mostDrains(owner->selectedNodes), own ? Why::PolicyDrains : Why::OwnersLimit,
                   own ? "maxConcurrentDrains" : "maxConcurrentDrains of another policy that selects the node");
    if (hold) return hold;
  }
  return std::nullopt;
}

inline std::optional<Hold> ownersCordons(const NodeView& view, const Claim& claim) {
  std::map<std::string, std::size_t> wanted;
  for (const BoundPolicy* owner : ownersOf(view, claim)) wanted[owner->id] = 1;
  const auto isReached = [&](const auto& entry) {
    const BoundPolicy* owner = view.actingPolicy(entry.first);
    return owner != nullptr && owner->spec->ownLimits.maxCordoned &&
           view.used(Count::PolicyCordons, owner->id) + entry.second >
               owner->spec->maxCordoned.of(owner->selectedNodes);
  };
  if (std::ranges::none_of(claim.turn.asksForAll() ? claim.turn.gangs->demand.cordonsOfOwner : wanted, isReached))
    return std::nullopt;
  return Reason{Why::OwnersLimit, "maxCordoned of another policy that selects the node " + lackOfSlots(claim)};
}

}  // namespace draino::drain::gates
