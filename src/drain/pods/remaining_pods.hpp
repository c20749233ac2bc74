// What a drain has left to do.
#pragma once

#include <vector>

#include "pods/filters.hpp"

namespace draino::drain {

/// Where a drain stands.
struct RemainingPods {
  /// The pods whose turn it is, sent already or not, other than `retries`.
  std::vector<PodVerdict> due;
  /// Those whose eviction is due again, or that came late. They do not keep a drain from becoming blocked.
  std::vector<PodVerdict> retries;
  /// The pods of the tiers that have begun, each with what keeps it on the node.
  std::vector<PodReport> lingering;
  /// Those of them whose eviction has failed.
  std::vector<PodReport> failing;
  /// The pods that are not to be evicted, and that a drained node would not hold.
  std::vector<PodReport> staying;
  bool awaitsPods = false;
  /// An eviction has never been tried, or its budget has opened.
  bool anyReady = false;
  /// Not every eviction has been sent or accepted.
  bool anyToTry = false;
  /// With no more progress, the drain is blocked from this time on. Empty if every pod waits for its owner.
  std::optional<model::Instant> deadline;

  /// Those of `lingering` that wait for their owners: in a surge, a handshake or a long grace period.
  std::vector<PodReport> awaited;
  /// Those of `lingering` that wait for a deadline or for a gang. They hold up no tier.
  std::vector<PodReport> waiting;
  /// Those of them that have time left to finish, each with its deadline.
  std::vector<std::pair<PodPtr, model::WallTime>> finishing;
  /// As `anyReady`, without the pods that go with their gang.
  bool needsSlot = false;
  std::vector<model::PodPatch> podPatches;
  /// The UIDs of the pods whose handshake the record must note.
  std::vector<std::string> toAsk;

  /// Volumes are still attached, and the drain waits for them until this time.
  std::optional<model::Moment> volumesUntil;
  bool volumesOverdue = false;
};

/// How long a drain may keep its slot while it waits for pods' owners.
inline model::Duration slotTime(const NodeView& view, const BoundPolicy& owner) {
  return owner.spec->maxGracePeriod + view.settings().evictionHeadroom;
}

/// For a pod that is terminating. No clock that runs ahead shortens that of a pod which this process has evicted.
model::Instant endOfGracePeriod(const NodeView& view, const model::Pod& pod);

/// Whether forceDeleteAfter applies to the pod, now or later.
bool willBeForced(const NodeView& view, const policy::Policy& owner, const model::Pod& pod);

RemainingPods remainingPods(const NodeView& view, const Claim& owner);

}  // namespace draino::drain
