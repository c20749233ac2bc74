#pragma once

#include <fmt/format.h>

#include "gates/gates.hpp"

namespace draino::drain::gates {

inline Reason cordonLimitReached(Why why, std::string_view name, model::Share limit) {
  return {why, fmt::format("{} ({}) is reached", name, model::formatShare(limit))};
}

/// A dry run also counts the cordons that its namespace's dry runs would have made.
inline std::size_t dryRunCordons(const NodeView& view, const BoundPolicy& policy) {
  return policy.acts() ? 0 : view.used(Count::NamespaceDryRuns, policy.spec->ns);
}

inline std::optional<Reason> policyCordons(const NodeView& view, const BoundPolicy& policy) {
  const model::Share limit = policy.spec->maxCordoned;
  const std::size_t used =
      view.used(Count::PolicyCordons, policy.id) + (policy.acts() ? 0 : view.used(Count::PolicyDryRuns, policy.id));
  if (used < limit.of(policy.selectedNodes)) return std::nullopt;
  return cordonLimitReached(Why::PolicyCordons, "maxCordoned", limit);
}

inline std::optional<Reason> clusterCordons(const NodeView& view, const BoundPolicy& policy) {
  const model::Share limit = view.settings().limits.maxCordoned;
  if (view.used(Count::ClusterCordons) + dryRunCordons(view, policy) < limit.of(view.clusterNodes()))
    return std::nullopt;
  return cordonLimitReached(Why::ClusterCordons, "--cluster-max-cordoned", limit);
}

inline std::optional<Reason> controlPlaneCordons(const NodeView& view, const BoundPolicy& policy) {
  if (!policy.acts() || view.used(Count::ControlPlaneCordons) == 0 || !view.tracked().isControlPlane())
    return std::nullopt;
  return Reason{Why::ControlPlane, "another control-plane node is cordoned"};
}

inline std::optional<Reason> namespaceCordons(const NodeView& view, const BoundPolicy& policy) {
  const std::string& ns = policy.spec->ns;
  const std::optional<model::Share>& limit = view.namespaceSettings(ns).maxCordoned;
  if (!limit) return std::nullopt;
  const std::size_t used = view.used(Count::NamespaceCordons, ns) + dryRunCordons(view, policy);
  if (used < limit->of(view.grantedNodes(ns))) return std::nullopt;
  return cordonLimitReached(Why::NamespaceCordons, "the Namespace's draino/max-cordoned", *limit);
}

}  // namespace draino::drain::gates
