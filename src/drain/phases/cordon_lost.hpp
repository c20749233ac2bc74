#pragma once

#include "gates/gates.hpp"
#include "phases/recovering.hpp"

namespace draino::drain::phases {

/// cluster-autoscaler lifts any cordon when it gives up on a node. If that cannot be undone at once, the node is
/// released, to wait its turn like any other.
inline std::optional<Decision> cordonLost(const NodeView& view, const Triggers& triggers) {
  if (!view.progress().uncordonedByAutoscaler) return std::nullopt;
  Decision decision{triggers.ownerPolicy(),
                    Reason{Why::Writing, "cluster-autoscaler lifted the cordon as it gave up on the node"},
                    releasePatch(view)};
  if (decision.policy == nullptr || handsOff(view)) return decision;
  const bool needed = triggers.ownerFires() || (view.record()->ownCordon && !recovering(view, triggers)->patch);
  if (!needed || heldBy(view, *decision.policy, Step::Cordon)) return decision;
  decision.patch = isUnderway(view.state()) ? patchFor(view, Event::DrainStops) : patchInPlace(view);
  decision.patch->record->ownCordon = true;
  decision.patch->unschedulable = true;
  decision.takesSlot = SlotKind::Cordon;
  return decision;
}

}  // namespace draino::drain::phases
