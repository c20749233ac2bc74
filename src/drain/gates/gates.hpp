#pragma once

#include <optional>

#include "node_view.hpp"

namespace draino::drain {

/// A gate says why the policy may not take a step on the node now, or says nothing. What would change its mind is
/// whatever it read from the view.
using Gate = std::optional<Reason> (*)(const NodeView& view, const BoundPolicy& policy);

/// A gate's refusal, with what ends it.
struct Hold {
  Reason reason;
  Wakeups endsOn;
};

/// The first gate that refuses the step, limits aside. What the gates before it read is noted in the view.
std::optional<Hold> checkGates(const NodeView& view, const BoundPolicy& policy, Step step);
/// Likewise, the first limit.
std::optional<Hold> checkLimits(const NodeView& view, const BoundPolicy& policy, Step step);

/// Why the policy may not take the step. The node is woken when that may have ended: behind a limit, in its turn.
std::optional<Reason> heldBy(const NodeView& view, const BoundPolicy& policy, Step step);

/// The same, for a step that takes a drain slot on a node that is taken.
inline std::optional<Reason> heldFromDrainSlot(const NodeView& view, const BoundPolicy& policy, Step step,
                                               bool planned) {
  std::optional<Reason> hold = heldBy(view, policy, step);
  return hold || !planned ? hold : heldBy(view, policy, Step::PlannedSlot);
}

/// Why no policy may touch the node at all.
std::optional<Reason> handsOff(const NodeView& view);

}  // namespace draino::drain
