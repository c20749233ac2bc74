// A node whose drain has ended, for as long as its owner wants it.
#pragma once

#include "phases/patches.hpp"
#include "pods/remaining_pods.hpp"

namespace draino::drain::phases {

/// Whether the owner's drain is still wanted. A trigger that is in doubt stops none, and gives way to no other fault.
inline bool ownerGoesOn(const NodeView& view, const Claims& claims) {
  const Claim& owner = claims.owner;
  if (!isUnderway(view.state())) return owner.fires() || (owner.isPending() && !claims.faults.empty());
  return owner.signal != Signal::Clear && !owner.settings().skipDrain;
}

/// All that may be evicted is gone.
inline Decision endOfDrain(const NodeView& view, const Claim& owner, RemainingPods pods) {
  if (pods.volumesUntil) {
    const std::string until = model::formatTimestamp(pods.volumesUntil->wall);
    return {.claim = owner,
            .reason = {Why::Evicting, "waiting for the evicted pods' volumes to detach, until " + until},
            .awaitsVolumes = true};
  }
  const bool empty = pods.staying.empty();
  Decision decision{.claim = owner,
                    .reason = empty ? Reason{Why::Drained, "only DaemonSet, mirror and finished pods are left"}
                                    : Reason{Why::Incomplete, "all that may be evicted is gone, but pods remain"},
                    .pods = std::move(pods.staying),
                    .awaitsPods = pods.awaitsPods,
                    .volumesOverdue = pods.volumesOverdue};
  const model::NodeState end = empty ? model::NodeState::Drained : model::NodeState::Incomplete;
  if (view.state() != end) decision.patch = patchTo(view, end);
  return decision;
}

inline std::optional<Decision> drained(const NodeView& view, const Claims& claims) {
  if (!ownerGoesOn(view, claims)) return std::nullopt;
  RemainingPods pods = remainingPods(view, claims.owner);
  if (pods.lingering.empty()) return endOfDrain(view, claims.owner, std::move(pods));
  return Decision{
      claims.owner, {Why::Writing, "there are pods to evict again"}, patchTo(view, model::NodeState::Cordoned)};
}

}  // namespace draino::drain::phases
