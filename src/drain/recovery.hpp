#pragma once

#include <string>

#include "decision.hpp"

namespace draino::drain {

/// Makes the policy's uncordonAfter count for the node, whoever owns it from now on.
void awaitPolicy(const TrackedNode& tracked, const std::string& id, model::Record& record);

/// Adds the policies that fire beside the owner, where they would make the node wait.
model::Record awaitingOthers(const TrackedNode& tracked, const Assessment& assessment, model::Record record);

/// Removes all that the service has put on the node.
model::NodePatch releasePatch(const TrackedNode& tracked);

Decision decideOrphaned(const World& world, const TrackedNode& tracked);

/// For an owned node that no triggered policy may have: waits until every policy concerned would uncordon it.
Decision decideRelease(const World& world, const TrackedNode& tracked, const Assessment& assessment);

}  // namespace draino::drain
