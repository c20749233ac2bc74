// Limits how many nodes are cordoned at once.
#pragma once

#include <fmt/format.h>

#include "gates/limits/drain_limits.hpp"

namespace draino::drain::gates {

inline std::string lackOfSlots(const Claim& claim) {
  return claim.turn.cordons() == 1 ? "is reached"
                                   : fmt::format("has no room for the {} nodes of its gang", claim.turn.nodes().size());
}

/// `limit` may be a share of `nodes`.
inline std::optional<Hold> cordonLimit(const Claim& claim, std::size_t used, model::Share limit, std::size_t nodes,
                                       Why why, std::string_view name) {
  if (used + claim.turn.cordons() <= limit.of(nodes)) return std::nullopt;
  return Reason{why, fmt::format("{} ({}) {}", name, model::formatShare(limit), lackOfSlots(claim))};
}

/// A dry run also counts the cordons that its namespace's dry runs would have made.
inline std::size_t dryRunCordons(const NodeView& view, const Claim& claim) {
  return claim.policy->acts() ? 0 : view.used(Count::NamespaceDryRuns, claim.settings().ns);
}

inline std::optional<Hold> policyCordons(const NodeView& view, const Claim& claim) {
  const BoundPolicy& policy = *claim.policy;
  const std::size_t used =
      view.used(Count::PolicyCordons, policy.id) + (policy.acts() ? 0 : view.used(Count::PolicyDryRuns, policy.id));
  return cordonLimit(claim, used, policy.spec->maxCordoned, policy.selectedNodes, Why::PolicyCordons, "maxCordoned");
}

inline std::optional<Hold> clusterCordons(const NodeView& view, const Claim& claim) {
  return cordonLimit(claim, view.used(Count::ClusterCordons) + dryRunCordons(view, claim),
                     view.settings().limits.maxCordoned, view.clusterNodes(), Why::ClusterCordons,
                     "--cluster-max-cordoned");
}

inline std::optional<Hold> controlPlaneCordons(const NodeView& view, const Claim& claim) {
  if (!claim.policy->acts() || !view.tracked().isControlPlane() || view.used(Count::ControlPlaneCordons) == 0)
    return std::nullopt;
  return Reason{Why::ControlPlane, "another control-plane node is cordoned"};
}

inline std::optional<Hold> namespaceCordons(const NodeView& view, const Claim& claim) {
  const std::string& ns = claim.settings().ns;
  const std::optional<model::Share>& limit = view.namespaceSettings(ns).maxCordoned;
  if (!limit) return std::nullopt;
  return cordonLimit(claim, view.used(Count::NamespaceCordons, ns) + dryRunCordons(view, claim), *limit,
                     view.grantedNodes(ns), Why::NamespaceCordons, "the Namespace's draino/max-cordoned");
}

}  // namespace draino::drain::gates
