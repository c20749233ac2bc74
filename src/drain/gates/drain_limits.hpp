#pragma once

#include <fmt/format.h>

#include "gates/gates.hpp"

namespace draino::drain::gates {

inline std::optional<Reason> drainLimit(std::size_t used, std::size_t limit, Why why, std::string_view name) {
  if (used < limit) return std::nullopt;
  return Reason{why, fmt::format("{} ({}) is reached", name, limit)};
}

inline std::optional<Reason> policyDrains(const NodeView& view, const BoundPolicy& policy) {
  return drainLimit(view.used(Count::PolicyDrains, policy.id), policy.spec->maxConcurrentDrains, Why::PolicyDrains,
                    "maxConcurrentDrains");
}

inline std::optional<Reason> clusterDrains(const NodeView& view, const BoundPolicy& /*policy*/) {
  return drainLimit(view.used(Count::ClusterDrains), view.settings().limits.maxConcurrentDrains, Why::ClusterDrains,
                    "--cluster-max-concurrent-drains");
}

inline std::optional<Reason> namespaceDrains(const NodeView& view, const BoundPolicy& policy) {
  if (policy.spec->isPlatform()) return std::nullopt;
  const std::size_t slots = view.settings().limits.maxConcurrentDrains;
  return drainLimit(view.used(Count::NamespaceDrains, policy.spec->ns), slots - slots / 2, Why::NamespaceDrains,
                    "the namespace's half of the drain slots");
}

}  // namespace draino::drain::gates
