// Which pods are moved for anyone's cordon.
#pragma once

#include "gates/holds/pause.hpp"
#include "pods/filters.hpp"
#include "pods/preparations/surge.hpp"

namespace draino::drain {

/// Whether surgeOnCordon applies to the node: anyone has cordoned it or an autoscaler has tainted it, and no drain of
/// this service sees to its pods.
inline bool answersCordon(const NodeView& view) {
  const model::Node& node = view.node();
  const policy::Settings& settings = view.settings();
  if (!node.isLeavingService() || !settings.allowPodPatch || settings.defaults.dryRun || settings.defaults.skipDrain)
    return false;
  // An autoscaler's taint keeps policies off a node, but is just what this is for.
  if (node.ignored || !node.recordError.empty() || (node.record && view.record() == nullptr)) return false;
  return (view.record() == nullptr || !view.record()->drainStartedAt) && !gates::pauseOn(view, settings.ownNamespace);
}

/// Empty unless the pod's owner wants it moved for the node's cordon. The filters may still keep it.
inline std::optional<PodVerdict> judgeForCordon(const NodeView& view, const BoundPolicy& standIn, const PodPtr& pod) {
  const policy::Workloads* workloads = view.workloadsOf(pod->ns());
  const auto asks = [](const policy::WorkloadRule& rule) { return rule.keys.surgeOnCordon.value_or(false); };
  if (workloads == nullptr || pod->deleteBy || std::ranges::none_of(*workloads, asks)) return std::nullopt;
  // Two installations must not both answer one cordon.
  if (view.isForeign(pod->ns())) return std::nullopt;
  if (gates::pauseOn(view, pod->ns()) || (!model::isDetached(*pod) && !view.pdbCheck(*pod).forever))
    return std::nullopt;
  PodVerdict verdict = judgePod(view, standIn, pod, Purpose::Cordon);
  if (!verdict.workload.surgeOnCordon.value_or(false)) return std::nullopt;
  if (verdict.action == PodAction::Evict && !preparations::willSurge(view, verdict)) {
    verdict.action = PodAction::Leave;
    verdict.reason = preparations::whyNoSurge(view, verdict);
  }
  return verdict;
}

}  // namespace draino::drain
