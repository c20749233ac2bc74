// Brings a node's turns up to date with the node.
#pragma once

#include <optional>

#include "turns/outcome.hpp"

namespace draino::drain {

/// Those that the node has stored, with the one of its record in step with that. An older release stored none.
model::Turns turnsOf(const NodeView& view, const Claims& claims);

/// Brings the turn of a record in step with it, and first begins that turn if there is none.
void followRecord(const NodeView& view, const Claims& claims, const model::Record& record, model::Turns& turns);

/// Moves each turn on as far as the node's health and the time allow. `record` is the node's, and may be null.
void review(const NodeView& view, const Claims& claims, const model::Record* record, model::Turns& turns);

/// The turns as they should be stored now. The limits and the status go by these, so a failure counts before its write.
inline model::Turns currentTurns(const NodeView& view, const Claims& claims) {
  model::Turns turns = turnsOf(view, claims);
  review(view, claims, view.record(), turns);
  return turns;
}

inline bool isOwn(const ServiceView& view, const model::TurnRecord& turn) {
  return turn.installation == view.settings().leaseName();
}

/// The latest turn for that work, or null.
const model::TurnRecord* lastTurnFor(const ServiceView& view, const model::Turns& turns, const policy::Policy& policy,
                                     const std::string& work);
/// Where a node of the policy's roll stands.
TurnOutcome outcomeInRoll(const NodeView& view, const model::Turns& turns, const policy::Policy& policy);

}  // namespace draino::drain
