// cluster-autoscaler lifts any cordon when it gives up on a node.
#pragma once

#include "phases/states/recovering.hpp"

namespace draino::drain::phases {

/// If that cannot be undone at once, the node is released, to wait its turn like any other.
inline std::optional<Decision> cordonLost(const NodeView& view, const Claims& claims) {
  if (!view.progress().uncordonedByAutoscaler) return std::nullopt;
  Decision decision{claims.owner,
                    {Why::Writing, "cluster-autoscaler lifted the cordon as it gave up on the node"},
                    releasePatch(view)};
  if (!claims.owner || handsOff(view)) return decision;
  model::NodePatch cordon = isUnderway(view.state()) ? stopPatch(view, model::NodeState::Cordoned) : patchInPlace(view);
  cordon.record->ownCordon = true;
  cordon.unschedulable = true;
  const bool needed = claims.owner.fires() || (view.record()->ownCordon && !recovering(view, claims)->patch);
  if (needed && !heldBy(view, claims.owner, cordon)) decision.patch = std::move(cordon);
  return decision;
}

}  // namespace draino::drain::phases
