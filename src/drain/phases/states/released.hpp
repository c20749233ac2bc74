// `drainoctl release` on a node that is taken.
#pragma once

#include "claims/arbiter.hpp"
#include "phases/patches.hpp"

namespace draino::drain::phases {

inline Decision newCordonFor(const NodeView& view, const Claim& claim) {
  return {claim, {Why::Writing, "a new cordon begins, for " + claim.firedText()}, transferPatch(view, claim, true)};
}

/// A node that someone still wants out of service must not take pods between one cordon and the next.
inline std::optional<Decision> passOn(const NodeView& view, const std::vector<const Claim*>& successors) {
  for (const Claim* claim : successors) {
    if (Decision decision = newCordonFor(view, *claim); !heldBy(view, *claim, *decision.patch)) return decision;
  }
  return std::nullopt;
}

inline std::optional<Decision> released(const NodeView& view, const Claims& claims) {
  if (!view.node().maintenance.releaseRequested) return std::nullopt;
  const model::Record& record = *view.record();
  Decision decision{claims.owner, {Why::Writing, "released by draino/release"}, releasePatch(view)};
  const bool onlyFault =
      kindOf(record) == ClaimKind::Fault && !record.quarantined && !record.repair && !claims.faults.empty();
  const bool stillNoticed = kindOf(record) == ClaimKind::Notice && claims.owner.fires();
  if (onlyFault || stillNoticed || view.state() == model::NodeState::Overridden) {
    decision.patch = patchInPlace(view);
  } else if (std::optional<Decision> passed = passOn(view, successorsIn(claims))) {
    decision = std::move(*passed);
  }
  decision.patch->releaseRequested = false;
  return decision;
}

}  // namespace draino::drain::phases
