// Limits how many nodes are drained or acted on at once.
#pragma once

#include <fmt/format.h>

#include "gates/gates.hpp"

namespace draino::drain::gates {

inline std::string lackOfSlots(const Claim& claim) {
  const std::size_t nodes = claim.turn.nodes();
  return nodes == 1 ? "is reached" : fmt::format("has no room for the {} nodes of its turn", nodes);
}

inline std::optional<Hold> drainLimit(const Claim& claim, std::size_t used, std::size_t limit, Why why,
                                      std::string_view name) {
  if (used + claim.turn.nodes() <= limit) return std::nullopt;
  return Reason{why, fmt::format("{} ({}) {}", name, limit, lackOfSlots(claim))};
}

/// A request selects no nodes, so its share is one of the cluster's.
inline std::size_t mostDrainsOf(const NodeView& view, const Claim& claim) {
  return claim.settings().mostDrains(claim.kind == ClaimKind::Request ? view.clusterNodes()
                                                                      : claim.policy->selectedNodes);
}

// Each takes the nodes that the write must wait for: see Count.

template <Count kHolders>
std::optional<Hold> policySlots(const NodeView& view, const Claim& claim) {
  return drainLimit(claim, view.used(kHolders, claim.policy->id), mostDrainsOf(view, claim), Why::PolicyDrains,
                    "maxConcurrentDrains");
}

/// A request with no action is over once its node is drained, so it need not wait for others to be back.
inline std::optional<Hold> policyTurns(const NodeView& view, const Claim& claim) {
  return claim.onlyDrainsOnRequest() ? std::nullopt : policySlots<Count::PolicyTurns>(view, claim);
}

template <Count kHolders>
std::optional<Hold> clusterSlots(const NodeView& view, const Claim& claim) {
  return drainLimit(claim, view.used(kHolders), view.settings().limits.maxConcurrentDrains, Why::ClusterDrains,
                    "--cluster-max-concurrent-drains");
}

template <Count kHolders>
std::optional<Hold> namespaceSlots(const NodeView& view, const Claim& claim) {
  if (claim.settings().isPlatform()) return std::nullopt;
  const std::size_t slots = view.settings().limits.maxConcurrentDrains;
  return drainLimit(claim, view.used(kHolders, claim.settings().ns), slots - slots / 2, Why::NamespaceDrains,
                    "the namespace's half of the drain slots");
}

}  // namespace draino::drain::gates
