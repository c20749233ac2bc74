// How many of a workload's pods planned work may take, by the workload's own rule.
#pragma once

#include <algorithm>
#include <optional>
#include <string>

#include "pods/verdict.hpp"
#include "view/node_view.hpp"

namespace draino::drain {

/// A workload, as of one of its pods that is to go.
struct Availability {
  /// Without the other pods that are being evicted, and those that are detached.
  int ready = 0;
  /// How many will be ready once the pods that this service has evicted are replaced.
  int expected = 0;
  int wanted = 0;
  /// By its rollout. Zero only for a Deployment, whose pods then surge.
  int mostMissing = 1;

  bool awaitsReplacement() const { return ready < expected; }
  /// How many may go at once with no budget, once those replacements are ready. Without a surge, one always may.
  int spare() const { return expected - wanted + std::max(mostMissing, 1); }
};

/// Whether the pod's going makes its workload miss a ready pod, and planned work minds that. A Job's pods do not serve,
/// a DaemonSet's stop with their node, and a gang's count only together.
bool keepsWorkloadUp(const PodVerdict& verdict);

/// Only for a pod that keepsWorkloadUp(), and that is not detached.
Availability availabilityOf(const NodeView& view, const PodVerdict& verdict);

/// Why the pod may not go now with no surge, although no budget may say so. Usually empty.
///
/// This is the one rule that keeps planned work from taking a workload below what its rollout allows, and from taking
/// its last ready pod while another is on its way. Nothing but this service enforces it.
std::string whyNotSpared(const NodeView& view, const PodVerdict& verdict);

/// Whether what keeps the pod, be it a budget, passes once the pods that this service has evicted are replaced.
bool onlyAwaitsReplacement(const NodeView& view, const PodVerdict& verdict);

/// Until when a drain that cannot evict the pod is not stuck, as it waits for what this service has evicted before.
std::optional<model::Instant> patienceFor(const NodeView& view, const PodVerdict& verdict);

/// Whether only this node can run the pod, so that its replacement waits for the node.
bool isPinned(const NodeView& view, const model::Pod& pod);

}  // namespace draino::drain
