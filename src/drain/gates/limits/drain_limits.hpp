// Limits how many nodes are drained or acted on at once.
#pragma once

#include <fmt/format.h>

#include "gates/gates.hpp"

namespace draino::drain::gates {

inline std::optional<Hold> drainLimit(std::size_t used, std::size_t limit, Why why, std::string_view name) {
  if (used < limit) return std::nullopt;
  return Reason{why, fmt::format("{} ({}) is reached", name, limit)};
}

/// A request selects no nodes, so its share is one of the cluster's.
inline std::size_t mostDrainsOf(const NodeView& view, const Claim& claim) {
  return claim.settings().mostDrains(claim.kind == ClaimKind::Request ? view.clusterNodes()
                                                                      : claim.policy->selectedNodes);
}

// Each takes the nodes that the write must wait for: see Count.

template <Count kHolders>
std::optional<Hold> policySlots(const NodeView& view, const Claim& claim) {
  return drainLimit(view.used(kHolders, claim.policy->id), mostDrainsOf(view, claim), Why::PolicyDrains,
                    "maxConcurrentDrains");
}

/// A request with no action is over once its node is drained, so it need not wait for others to be back.
inline std::optional<Hold> policyTurns(const NodeView& view, const Claim& claim) {
  return claim.onlyDrainsOnRequest() ? std::nullopt : policySlots<Count::PolicyTurns>(view, claim);
}

/// No job and no gang is evicted only for its node to queue for its action.
inline std::optional<Hold> slotToResume(const NodeView& view, const Claim& claim) {
  const std::string& id = claim.policy->id;
  const std::size_t used = view.used(Count::PolicyAway, id) + view.used(Count::PolicyEmptied, id);
  if (claim.turn.goesAlone && used > 0)
    return Reason{Why::NoRoomYet, "its last pods have nowhere to go, so they leave once no other node is away"};
  return drainLimit(used, mostDrainsOf(view, claim), Why::PolicyDrains, "maxConcurrentDrains");
}

template <Count kHolders>
std::optional<Hold> clusterSlots(const NodeView& view, const Claim& /*claim*/) {
  return drainLimit(view.used(kHolders), view.settings().limits.maxConcurrentDrains, Why::ClusterDrains,
                    "--cluster-max-concurrent-drains");
}

template <Count kHolders>
std::optional<Hold> namespaceSlots(const NodeView& view, const Claim& claim) {
  if (claim.settings().isPlatform()) return std::nullopt;
  const std::size_t slots = view.settings().limits.maxConcurrentDrains;
  return drainLimit(view.used(kHolders, claim.settings().ns), slots - slots / 2, Why::NamespaceDrains,
                    "the namespace's half of the drain slots");
}

}  // namespace draino::drain::gates
