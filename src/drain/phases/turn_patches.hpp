// Keeps a node's `draino/turns` and `draino/done` in step with its record.
#pragma once

#include "phases/decision.hpp"

namespace draino::drain {

/// Adds to the patch what its record means for the node's turns, and all else that has become of them. A phase sets
/// `turns` only to postpone one.
void matchTurnsToRecord(const NodeView& view, const Claims& claims, model::NodePatch& patch);

}  // namespace draino::drain
