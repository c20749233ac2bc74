// The platform takes a node over from a tenant.
#pragma once

#include "phases/states/cordoned.hpp"

namespace draino::drain::phases {

inline std::optional<Decision> outranked(const NodeView& view, const Claims& claims) {
  const Claim* claim = outrankingClaim(view, claims);
  if (claim == nullptr) return std::nullopt;
  Decision decision{*claim,
                    {Why::Writing, "the platform takes the node over, for " + claim->firedText()},
                    transferPatch(view, *claim)};
  // Until the platform's own drain can start, the tenant's goes on.
  if (view.state() != model::NodeState::Drained || !claim->work().urgent) {
    if (claim->settings().skipDrain || lacksRoom(view, *claim)) return std::nullopt;
    decision.patch = drainPatch(view, *claim, std::move(*decision.patch));
  }
  return heldBy(view, *claim, *decision.patch) ? std::nullopt : std::optional(std::move(decision));
}

}  // namespace draino::drain::phases
