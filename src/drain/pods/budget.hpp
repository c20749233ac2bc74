// What a pod's eviction takes one from: its PodDisruptionBudget, or else its workload's rollout.
#pragma once

#include <algorithm>
#include <optional>
#include <string>

#include "types/pod_kinds.hpp"
#include "view/node_view.hpp"

namespace draino::drain {

struct Budget {
  /// No other budget has the same.
  std::string key;
  /// That of the PodDisruptionBudget, or else such as `Deployment/api`.
  std::string name;
  /// At least one: a budget that allows none is passed one pod at a time, by a surge or by its operator.
  int mostMissing = 1;
};

/// `check` is the pod's. Empty if its going takes from no budget.
inline std::optional<Budget> budgetOf(const NodeView& view, const model::Pod& pod, const PdbCheck& check) {
  if (!occupiesNode(pod) || !pod.ready || pod.deleteBy || model::isDetached(pod)) return std::nullopt;
  if (!check.names.empty())
    return Budget{pod.ns() + '/' + check.names.front(), check.names.front(), std::max(check.mostMissing, 1)};
  if (pod.shape->controllerKind.empty() || pod.shape->controllerKind == "Job") return std::nullopt;
  Budget budget{workloadKey(pod), model::workloadName(pod)};
  if (model::deploymentOf(pod).empty()) return budget;
  if (const auto& deployment = view.deploymentOf(pod).deployment)
    budget.mostMissing = std::max(deployment->maxUnavailable, 1);
  return budget;
}

}  // namespace draino::drain
