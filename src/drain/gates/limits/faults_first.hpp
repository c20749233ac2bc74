// Keeps planned work from crowding out faults.
#pragma once

#include <fmt/format.h>

#include "gates/gates.hpp"

namespace draino::drain::gates {

/// Until its cordon shows, a node with a fault is not yet in line for a drain slot.
inline std::optional<Hold> faultsFirst(const NodeView& view, const Claim& claim) {
  if (view.used(Count::UnconfirmedFaults, claim.settings().ns) == 0) return std::nullopt;
  return Reason{Why::FaultsFirst, "a node with a fault goes first"};
}

inline std::optional<Hold> lastSlot(const Claim& claim, std::size_t used, std::size_t limit, std::string_view flag) {
  if (limit <= 1 || used + claim.turn.nodes() < limit) return std::nullopt;
  return Reason{Why::LastSlot, fmt::format("the last free slot of {} is kept for faults", flag)};
}

inline std::optional<Hold> lastCordonSlot(const NodeView& view, const Claim& claim) {
  return lastSlot(claim, view.used(Count::ClusterCordons), view.settings().limits.maxCordoned.of(view.clusterNodes()),
                  "--cluster-max-cordoned");
}

inline std::optional<Hold> lastDrainSlot(const NodeView& view, const Claim& claim) {
  return lastSlot(claim, view.used(Count::ClusterSlots), view.settings().limits.maxConcurrentDrains,
                  "--cluster-max-concurrent-drains");
}

}  // namespace draino::drain::gates
