// A node that is taken, and that its owner is not draining.
#pragma once

#include "claims/arbiter.hpp"
#include "phases/patches.hpp"

namespace draino::drain::phases {

/// Gives the node to the first claim that can start its drain, or else to the first that may hold its cordon.
inline std::optional<Decision> cordoned(const NodeView& view, const Claims& claims) {
  std::optional<Decision> decision;
  for (const Claim* contender : contendersFor(view, claims)) {
    const Claim& claim = *contender;
    std::optional<model::NodePatch> transfer;
    if (!claim.owns(*view.record())) transfer = transferPatch(view, claim);
    if (transfer && heldBy(view, claim, *transfer)) continue;
    Reason reason{Why::Writing, "passes to another policy"};
    if (claim.settings().skipDrain) {
      reason = {Why::CordonOnly, "skipDrain: cordoned for " + claim.firedText()};
    } else if (view.state() == model::NodeState::Cordoned) {
      model::NodePatch drain = drainPatch(view, claim, patchInPlace(view));
      const std::optional<Hold> hold = heldBy(view, claim, drain);
      if (!hold) return Decision{claim, {Why::Evicting, "draining for " + claim.firedText()}, std::move(drain)};
      reason = hold->reason;
    }
    if (decision) continue;
    // An owner whose trigger may be about to fire again, as after a restart, gives way only to a drain.
    decision = claims.owner.isPending() ? Decision{claims.owner, {Why::TriggerPending, claims.owner.pending}}
                                        : Decision{claim, std::move(reason), std::move(transfer)};
  }
  return decision;
}

}  // namespace draino::drain::phases
