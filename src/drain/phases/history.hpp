// What a node remembers of its past cordons.
#pragma once

#include "phases/decision.hpp"

namespace draino::drain {

/// The node was emptied for its planned work, so to uncordon it ends its turn, and overrides nothing.
inline bool hasHadItsTurn(const model::Record& record) {
  return record.state == model::NodeState::Drained || record.repair;
}

/// Whether the patch ends the node's present cordon.
bool endsCordon(const NodeView& view, const model::NodePatch& patch);

/// Adds to the patch what the node must remember: its `draino/history`, and a quarantine that follows from that.
void remember(const NodeView& view, const Claims& claims, model::NodePatch& patch);

}  // namespace draino::drain
