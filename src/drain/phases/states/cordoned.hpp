// A node that is taken, and that its owner is not draining.
#pragma once

#include "claims/arbiter.hpp"
#include "phases/patches.hpp"

namespace draino::drain::phases {

/// A patch is decided again as it is sent. By then, only that patch tells that another claim has gone past this one.
inline bool lacksRoom(const NodeView& view, const Claim& claim) {
  const auto isAnothers = [&](const auto& sent) { return sent.patch.record && !claim.owns(*sent.patch.record); };
  return claim.needsRoom() &&
         (view.progress().misfit || std::ranges::any_of(view.progress().writes.attempts(), isAnothers));
}

/// Gives the node to the first claim that can start its drain, or else to the first that may hold its cordon.
inline std::optional<Decision> cordoned(const NodeView& view, const Claims& claims) {
  std::optional<Decision> decision;
  std::optional<Decision> awaitsRoom;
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
      Decision drains{claim, {Why::Evicting, "draining for " + claim.firedText()}, std::move(drain)};
      if (!hold && !lacksRoom(view, claim)) return drains;
      // A claim that waits for room must not keep the node from one that needs none.
      if (!hold && !transfer) awaitsRoom = std::move(drains);
      reason = hold ? hold->reason : lackOfRoom(claim);
    }
    if (decision) continue;
    // An owner whose trigger may be about to fire again, as after a restart, gives way only to a drain.
    decision = claims.owner.isPending() ? Decision{claims.owner, {Why::TriggerPending, claims.owner.pending}}
                                        : Decision{claim, std::move(reason), std::move(transfer)};
  }
  return awaitsRoom ? awaitsRoom : decision;
}

}  // namespace draino::drain::phases
