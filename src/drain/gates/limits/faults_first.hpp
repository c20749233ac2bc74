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

inline std::optional<Hold> lastSlot(std::size_t wanted, std::size_t used, std::size_t limit, std::string_view flag) {
  if (limit <= 1 || used + wanted < limit) return std::nullopt;
  return Reason{Why::LastSlot, fmt::format("the last free slot of {} is kept for faults", flag)};
}

inline std::optional<Hold> lastCordonSlot(const NodeView& view, const Claim& claim) {
  const std::size_t limit = view.settings().limits.maxCordoned.of(view.clusterNodes());
  // A gang may fill the whole cluster. Where every node may be cordoned, no fault can lack a slot.
  if (claim.turn.gangs && limit >= view.clusterNodes()) return std::nullopt;
  return lastSlot(claim.turn.cordons(), view.used(Count::ClusterCordons), limit, "--cluster-max-cordoned");
}

inline std::optional<Hold> lastDrainSlot(const NodeView& view, const Claim& /*claim*/) {
  return lastSlot(1, view.used(Count::ClusterSlots), view.settings().limits.maxConcurrentDrains,
                  "--cluster-max-concurrent-drains");
}

}  // namespace draino::drain::gates
