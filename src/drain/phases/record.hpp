#pragma once

#include "phases/decision.hpp"

namespace draino::drain {

/// The patch that takes the node along its row of kTransitions. There must be such a row.
model::NodePatch patchFor(const NodeView& view, Event event);
/// A patch that leaves the node in its state, and as yet changes nothing.
model::NodePatch patchInPlace(const NodeView& view);
/// Removes all that the service has put on the node.
model::NodePatch releasePatch(const NodeView& view);

/// Makes the triggered policy the owner, and adds what fired.
void giveTo(const NodeView& view, const TriggerResult& fired, model::Record& record);
/// Adds the policies that fire beside the owner, where their uncordonAfter would make the node wait.
void awaitOthers(const NodeView& view, const Triggers& triggers, model::Record& record);

}  // namespace draino::drain
