// The patches that phases propose. None of these asks a gate.
#pragma once

#include "phases/decision.hpp"

namespace draino::drain {

/// Leaves the node in its state, and as yet changes nothing.
model::NodePatch patchInPlace(const NodeView& view);
model::NodePatch patchTo(const NodeView& view, model::NodeState state);
/// The same, and the record forgets that a drain had begun.
model::NodePatch stopPatch(const NodeView& view, model::NodeState state);
/// Takes a node that has no record. Unless the work is urgent, its drain begins with the same patch.
model::NodePatch takePatch(const NodeView& view, const Claim& claim);
/// Passes the node to the claim. With `anew`, a new cordon begins even if the claim could inherit this one.
model::NodePatch transferPatch(const NodeView& view, const Claim& claim, bool anew = false);
/// Has `patch` begin the claim's drain, or go on with the one that it has begun.
model::NodePatch drainPatch(const NodeView& view, const Claim& claim, model::NodePatch patch);
/// Removes all that the service has put on the node.
model::NodePatch releasePatch(const NodeView& view);

/// Makes the claim the owner, and adds what fired.
void giveTo(const NodeView& view, const Claim& claim, model::Record& record);
/// Notes what a drain that begins must remember of the node's pods.
void notePodsAtStart(const NodeView& view, model::Record& record);
/// Adds the policies that fire beside the owner, where their uncordonAfter would make the node wait.
void awaitOthers(const NodeView& view, const Claims& claims, model::Record& record);

}  // namespace draino::drain
