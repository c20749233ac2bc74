#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "limits.hpp"
#include "pod_filters.hpp"
#include "triggers.hpp"

namespace draino::drain {

/// The slots that nodes of all tenants compete for.
enum class Line : std::uint8_t { Cordon, Drain };

/// What to do about one node now. Deciding changes nothing; the Stepper carries it out.
struct Decision {
  /// The policy that owns the node, or would.
  const Rule* rule = nullptr;
  /// With a patch, the reason for the state that it leads to.
  Reason reason;
  std::vector<PodReport> pods;
  std::optional<model::NodePatch> patch;
  /// The pods whose turn it is, sent already or not. A grace period of zero is a force deletion.
  std::vector<PodVerdict> evictions;
  /// Set if the patch takes a slot, for which the node must first have its turn.
  std::optional<Line> takesSlot;
  /// The slots whose coming free would change the decision.
  SlotWaits waits;
  /// A dry run that no limit holds back.
  bool wouldCordon = false;
  /// All that may be evicted is gone, but the drain still waits for a pod.
  bool awaitsPods = false;
  /// When to decide again if nothing happens before.
  Alarm alarm;
};

/// The node must have a Case.
Decision decide(const World& world, const TrackedNode& tracked, const Assessment& assessment);
/// As if the node had only these pods.
Decision decide(const World& world, const TrackedNode& tracked, const Assessment& assessment,
                const std::vector<PodPtr>& pods);

/// The part of decide() for a node whose drain has started, and whose owner's trigger has not cleared.
Decision decideDrain(const World& world, const TrackedNode& tracked, const Reading& owner,
                     const std::vector<PodPtr>& pods);

/// The node has the label draino/state but no record, and a policy may act on it.
bool hasStrayLabel(const TrackedNode& tracked);

/// A patch that changes only the record, or with none removes it.
model::NodePatch recordPatch(const model::Node& node, std::optional<model::Record> record);
/// The node's record in another state.
model::Record inState(const model::Node& node, model::NodeState state);

}  // namespace draino::drain
