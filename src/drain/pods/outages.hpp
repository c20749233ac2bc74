// Which workloads a drain leaves with no ready pod, and which it can never move.
#pragma once

#include <vector>

#include "pods/filters.hpp"

namespace draino::drain {

/// Whether the pod would surge in planned work, were it its workload's last ready one and `mayPatch` the flag.
bool couldSurge(const NodeView& view, const PodVerdict& verdict, bool mayPatch);

/// The workloads that the claim's drain, or its action, would leave with no ready pod for a time.
/// `verdicts` are those of the node's pods, and `mayPatch` stands for --allow-pod-patch.
std::vector<Outage> outagesOf(const NodeView& view, const Claim& claim, const std::vector<PodVerdict>& verdicts,
                              bool mayPatch);

/// Pods that are pinned to the node, beyond those that their workload can spare at once. They could go only once the
/// others are back, which is never while the node is cordoned.
std::vector<PodReport> pinnedBeyondSpare(const NodeView& view, const std::vector<PodVerdict>& verdicts);

}  // namespace draino::drain
