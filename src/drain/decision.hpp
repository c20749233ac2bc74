#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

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
  /// Set if the decision depends on what other nodes hold, and so must be made again when that changes.
  std::optional<Line> line;
  /// The patch takes a slot of that line.
  bool takesSlot = false;
  /// When to decide again if nothing happens before.
  Alarm alarm;
};

/// The node must have a Case.
Decision decide(const World& world, const TrackedNode& tracked, const Assessment& assessment);

/// The part of decide() for a node whose drain has started, and whose owner's trigger has not cleared.
Decision decideDrain(const World& world, const TrackedNode& tracked, const Reading& owner);

/// A patch that changes only the record, or with none removes it.
model::NodePatch recordPatch(const model::Node& node, std::optional<model::Record> record);
/// The node's record in another state.
model::Record inState(const model::Node& node, model::NodeState state);

}  // namespace draino::drain
