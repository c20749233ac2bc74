#pragma once

#include <fmt/format.h>

#include "gates/drain_limits.hpp"

namespace draino::drain::gates {

// The limits that only planned work has.

inline std::optional<Reason> haltOf(const NodeView& view, const BoundPolicy& policy) {
  if (view.used(Count::PolicyHalts, policy.id) == 0) return std::nullopt;
  return Reason{Why::Halted,
                "halted, as another node has not come back; it goes on once that is repaired, gone or released"};
}

inline std::optional<Reason> halted(const NodeView& view, const BoundPolicy& policy) {
  return model::isRequestPolicy(policy.id) ? std::nullopt : haltOf(view, policy);
}

/// Only requests for an action are halted. They share a queue with the others, so this is a gate and no limit.
inline std::optional<Reason> haltedRequest(const NodeView& view, const BoundPolicy& policy) {
  return model::isRequestPolicy(policy.id) && !policy.spec->afterDrain.empty() ? haltOf(view, policy) : std::nullopt;
}

/// A node keeps its place among maxConcurrentDrains until it is back or gone.
inline std::optional<Reason> policyTurns(const NodeView& view, const BoundPolicy& policy) {
  return drainLimit(view.used(Count::PolicyTurns, policy.id), policy.spec->maxConcurrentDrains, Why::PolicyDrains,
                    "maxConcurrentDrains");
}

/// Until its cordon shows, a node with a fault is not yet in line for a drain slot.
inline std::optional<Reason> faultsFirst(const NodeView& view, const BoundPolicy& policy) {
  if (view.used(Count::UnconfirmedFaults, policy.spec->ns) == 0) return std::nullopt;
  return Reason{Why::FaultsFirst, "a node with a fault goes first"};
}

inline std::optional<Reason> lastSlot(std::size_t used, std::size_t limit, std::string_view flag) {
  if (limit <= 1 || used + 1 < limit) return std::nullopt;
  return Reason{Why::LastSlot, fmt::format("the last free slot of {} is kept for faults", flag)};
}

inline std::optional<Reason> lastCordonSlot(const NodeView& view, const BoundPolicy& /*policy*/) {
  return lastSlot(view.used(Count::ClusterCordons), view.settings().limits.maxCordoned.of(view.clusterNodes()),
                  "--cluster-max-cordoned");
}

inline std::optional<Reason> lastDrainSlot(const NodeView& view, const BoundPolicy& /*policy*/) {
  return lastSlot(view.used(Count::ClusterDrains), view.settings().limits.maxConcurrentDrains,
                  "--cluster-max-concurrent-drains");
}

}  // namespace draino::drain::gates
