// What holds a write back. Every write that the core makes for a claim is put to heldBy() first.
#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "claims/claim.hpp"
#include "types/hold.hpp"

namespace draino::drain {

/// A gate says why the claim may not go on with the node now, or says nothing. What would change its mind is whatever
/// it read from the view.
using Gate = std::optional<Hold> (*)(const NodeView& view, const Claim& claim);

/// What the patch does to a node that has this record, or with null none.
Effects effectsOf(const model::Record* before, const model::NodePatch& patch);

/// Why the claim may not make a write with these effects. The node is woken when that may have ended: behind a limit,
/// in its turn.
std::optional<Hold> heldBy(const NodeView& view, const Claim& claim, Effects effects);

inline std::optional<Hold> heldBy(const NodeView& view, const Claim& claim, const model::NodePatch& patch) {
  return heldBy(view, claim, effectsOf(view.record(), patch));
}

/// The same for a write that waits for no slot, as in a dry run. The limits are not asked.
std::optional<Hold> heldByGate(const NodeView& view, const Claim& claim, Effects effects);

/// What holds all the nodes of a queue, asked of any one of them.
std::optional<Hold> holdOfQueue(const NodeView& view, const QueueKey& queue);

/// Why no policy may touch the node at all.
std::optional<Reason> handsOff(const NodeView& view);

}  // namespace draino::drain
