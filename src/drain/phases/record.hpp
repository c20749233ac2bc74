#pragma once

#include "phases/decision.hpp"

namespace draino::drain {

/// The patch that takes the node along its row of kTransitions. There must be such a row.
model::NodePatch patchFor(const NodeView& view, Event event);
/// A patch that leaves the node in its state, and as yet changes nothing.
model::NodePatch patchInPlace(const NodeView& view);
/// Takes a node that has no record. For planned work, its drain begins with the same patch.
model::NodePatch claimPatch(const NodeView& view, const TriggerResult& fired, bool adopted);
/// Removes all that the service has put on the node.
model::NodePatch releasePatch(const NodeView& view);

/// Whether the node's cordon is for this policy, and for this kind of work.
bool isCordonedFor(const model::Record& record, const TriggerResult& fired);
/// Makes the triggered policy the owner, and adds what fired. Planned work neither inherits a cordon nor hands one on:
/// there a new one begins.
void giveTo(const NodeView& view, const TriggerResult& fired, model::Record& record);
/// Has the record start afresh, with no uncordon in between. It then has no owner.
void beginNewCordon(const NodeView& view, model::Record& record);
/// Notes what a drain that begins must remember.
void noteDrainStart(const NodeView& view, model::Record& record);
/// Adds the policies that fire beside the owner, where their uncordonAfter would make the node wait.
void awaitOthers(const NodeView& view, const Triggers& triggers, model::Record& record);

}  // namespace draino::drain
