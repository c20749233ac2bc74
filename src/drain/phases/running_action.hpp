// What is known of the action that a node's record names.
#pragma once

#include <string>

#include "claims/claim.hpp"

namespace draino::drain {

/// Null unless one is running or was just withdrawn, and the flags still define it.
const policy::Action* runningAction(const NodeView& view);

/// The start of the `draino/repair` of every remediation that this installation makes, and of those for one cordon.
std::string repairIdPrefix(const policy::Settings& settings);
std::string repairIdPrefix(const policy::Settings& settings, const model::Record& record);
/// That of the record's last action.
std::string repairIdOf(const NodeView& view);

/// Whoever has made it. Null if there is none.
const model::Remediation* remediationOf(const NodeView& view, const policy::Action& action);

/// No pod can come to harm: the node is drained, or it is not Ready and each of its pods has been evicted.
bool isSafeToRepair(const NodeView& view, const BoundPolicy& owner);

/// The node shows that someone has acted on it since the action started.
bool hasBegun(const NodeView& view);
/// A mark of the action's is still on, or its call has yet to be made.
bool canBeWithdrawn(const NodeView& view, const policy::Action& action);

/// The node is not Ready, or shows what its owner would take it for.
bool isUnwell(const NodeView& view, const Claims& claims);

/// The record's repair as things now stand. If the action did not work, its stage is Escalating.
model::Repair reviewRepair(const NodeView& view, const Claims& claims);

/// What the running action waits for, as a sentence.
std::string describeWait(const NodeView& view, const Claims& claims);

}  // namespace draino::drain
