// Which phases decide about a node, and which moves they may propose.
#pragma once

#include <optional>
#include <string_view>

#include "draino/drain/state_machine.hpp"
#include "phases/decision.hpp"

namespace draino::drain {

/// What follows from a stage of a node's actions.
struct StageInfo {
  std::string_view stage;
  /// The record's `step`.
  std::string_view step;
  /// The node counts against the limits on drains.
  bool holdsSlot = false;
  /// The stage that follows if this one goes well.
  std::string_view then;
};

/// Null if no action has started, or if the stage is unknown.
const StageInfo* stageOf(const model::Record& record);

/// The rows for a change of a record. Each is null where that part of the record stays as it is.
struct Moves {
  const Transition* state = nullptr;
  const Transition* stage = nullptr;
};

/// Null stands for no record. Empty if the table has no such move.
std::optional<Moves> movesOf(const model::Record* before, const model::Record* after);

/// The proposal of the first phase that has one.
Decision runPhases(const NodeView& view, const Claims& claims);

}  // namespace draino::drain
