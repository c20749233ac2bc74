// What the service remembers of a node that it is working on.
#pragma once

#include <optional>
#include <string>
#include <utility>

#include "draino/capacity/placement.hpp"
#include "draino/drain/report.hpp"
#include "memory/eviction_tracker.hpp"
#include "memory/pending_writes.hpp"
#include "state/pod_index.hpp"
#include "types/effects.hpp"

namespace draino::drain {

/// What is kept in memory about a node that is triggered or has a record. Healthy nodes do without. It is lost with
/// the process, so whatever a new leader must know belongs in the record.
struct NodeProgress {
  PendingWrites writes;
  EvictionTracker evictions;
  /// Its place in line.
  model::Instant openedAt;
  std::optional<model::Moment> healthySince;
  std::optional<model::Moment> orphanedSince;
  /// Someone lifted the cordon. If the node is cordoned again before the record says so, that cordon is theirs.
  bool sawUncordon = false;
  /// The `cordonedAt` of the record that `sawUncordon` is about.
  model::WallTime observedCordon;
  std::optional<model::WallTime> observedDrain;
  /// The cordon is gone, but no person has overridden it.
  bool uncordonedByAutoscaler = false;
  /// Every trigger has been clear since the override.
  bool clearedSinceOverride = false;
  /// The last placement, if its pods did not fit and no room has appeared since.
  std::optional<capacity::Placement> misfit;
  std::vector<PodReport> misfitPods;
  /// The drain may start all the same.
  bool mayGoWithoutRoom = false;
  /// The policy and the kind of claim whose drain that was. Another may leave other pods in place.
  std::pair<std::string, ClaimKind> misfitFor;
  /// The placement with which its drain started.
  std::optional<capacity::Placement> placement;
  NodeReport report;
  /// While the node waits in a queue, the reason that stands in for the report's.
  std::shared_ptr<const Reason> queueReason;
  /// The id of a repair for which the server has refused a call, and the server's words.
  std::pair<std::string, std::string> refusedRepair;
  /// The `cordonedAt` of the record for which the server has refused the maintenance Lease.
  std::optional<model::WallTime> leaseRefusedFor;
  /// Pods that the server has listed on the node, and that the watch has yet to show as they are. They count until
  /// `unseenPodsUntil`, when the node is read again.
  std::vector<PodPtr> unseenPods;
  model::Instant unseenPodsUntil;
  /// What to say once the pending patch is seen.
  std::string announcement;
  bool requestLostGrant = false;
  /// The policy under whose skipDrain the node stood, and which has therefore announced no drain.
  std::string cordonOnlyFor;
  /// The policy whose dry run would have cordoned it.
  std::string dryRunCordonFor;
  /// The drain's success is yet to be announced, since it waited for a pod.
  bool successWithheld = false;
  std::optional<model::Moment> awaitsVolumesSince;
  bool warnedOfVolumes = false;
  /// By UID, the deadline that each pod with time to finish has been told.
  std::map<model::Uid, model::WallTime> toldDeadlines;
  /// A node that is costly to decide is decided less often.
  model::Instant restsUntil;

  NodeReport currentReport() const {
    NodeReport current = report;
    if (queueReason) current.reason = *queueReason;
    return current;
  }
};

}  // namespace draino::drain
