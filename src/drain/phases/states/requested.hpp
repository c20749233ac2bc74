// A request takes over a node that has come to rest after a fault, or after an earlier request.
#pragma once

#include "phases/states/released.hpp"

namespace draino::drain::phases {

/// Whether the present cordon took the node from this very request, as for lack of room.
inline bool hasLostNode(const NodeView& view, const Claim& request) {
  const model::History& history = view.node().maintenance.history;
  return !history.empty() && history.back().policy == request.policy->id &&
         history.back().request == view.node().maintenance.request->id &&
         history.back().ended == model::endings::kTakenOver;
}

inline std::optional<Decision> requested(const NodeView& view, const Claims& claims) {
  if (!requestBeginsNewCordon(view, claims)) return std::nullopt;
  const Claim& request = *claims.request();
  Decision decision = newCordonFor(view, request);
  if (heldBy(view, request, *decision.patch)) return std::nullopt;
  // The fault would take the node back from a request that cannot start.
  const bool contested = !claims.allClear() && view.state() != model::NodeState::Drained;
  if (contested && (request.settings().skipDrain || hasLostNode(view, request) ||
                    heldBy(view, request, drainPatch(view, request, *decision.patch))))
    return std::nullopt;
  return decision;
}

}  // namespace draino::drain::phases
