// Starts a pod's replacement before the pod is evicted.
#pragma once

#include "pods/preparation.hpp"
#include "pods/preparations/surge_obstacles.hpp"

namespace draino::drain::preparations {

/// Detaches the pod from its ReplicaSet, and waits until the replacement is available.
std::optional<Pending> surge(const NodeView& view, const PodVerdict& verdict);

std::string whyNoSurge(const NodeView& view, const PodVerdict& verdict);

/// Planned work surges a pod that could not go without, and a workload's last ready one.
bool needsSurge(const NodeView& view, const PodVerdict& verdict);

/// Whether the pod's replacement starts before its eviction.
bool willSurge(const NodeView& view, const PodVerdict& verdict);

/// Whether that also gets the pod past a budget that would refuse it.
bool surgesPastBudget(const NodeView& view, const PodVerdict& verdict, const PdbCheck& check);

/// Why a detached pod must be attached again, although it is still to be evicted.
struct SurgeEnd {
  std::string cause;
  bool timedOut = false;
};

std::optional<SurgeEnd> endOfSurge(const NodeView& view, const PodVerdict& verdict);

/// The same text for as long as a drain is in one try, and another once it is tried again.
std::string roundOf(const NodeView& view);

/// Whether another pod of the Deployment may be detached.
bool hasRoomToSurge(const NodeView& view, const model::Pod& pod);

}  // namespace draino::drain::preparations
