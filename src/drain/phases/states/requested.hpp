// A request takes over a node that has come to rest after a fault, or after an earlier request.
#pragma once

#include "phases/states/released.hpp"

namespace draino::drain::phases {

/// Whether a fault has taken the node from this very request, as for lack of room.
inline bool hasLostNode(const NodeView& view, const Claim& request) {
  return std::ranges::any_of(view.node().maintenance.history, [&](const model::PastCordon& past) {
    return past.policy == request.policy->id && past.request == view.node().maintenance.request->id &&
           past.ended == model::endings::kTakenOver;
  });
}

inline std::optional<Decision> requested(const NodeView& view, const Claims& claims) {
  if (!requestBeginsNewCordon(view, claims)) return std::nullopt;
  const Claim& request = *claims.request();
  Decision decision = newCordonFor(view, request);
  if (heldBy(view, request, *decision.patch)) return std::nullopt;
  if (claims.allClear()) return decision;
  // The fault would take the node back from a request that cannot start, and an empty one for any pod that comes.
  const bool lost = hasLostNode(view, request);
  const bool cannotStart =
      request.settings().skipDrain || heldBy(view, request, drainPatch(view, request, *decision.patch));
  const bool yields = view.state() == model::NodeState::Drained ? lost && cannotStart : lost || cannotStart;
  return yields ? std::nullopt : std::optional(std::move(decision));
}

}  // namespace draino::drain::phases
