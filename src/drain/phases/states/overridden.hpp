// A node that someone has uncordoned.
#pragma once

#include "claims/arbiter.hpp"
#include "claims/provider_notice.hpp"
#include "phases/history.hpp"
#include "phases/states/recovering.hpp"

namespace draino::drain::phases {

inline Decision overriddenDecision(const NodeView& view, const Claims& claims) {
  Decision decision{claims.owner,
                    {Why::Overridden,
                     "someone uncordoned it; it is left alone until the trigger has cleared once, or "
                     "draino/drain-retry=true is set"}};
  if (view.progress().clearedSinceOverride && claims.owner) decision.patch = releasePatch(view);
  return decision;
}

/// Someone has lifted the cordon, and the record does not say so yet.
inline std::optional<Decision> uncordoned(const NodeView& view, const Claims& claims) {
  if (!view.progress().sawUncordon) return std::nullopt;
  const model::Record& record = *view.record();
  // To uncordon is how people end maintenance.
  if (workOf(record).endsWithUncordon || (workOf(record).endsWithAction && hasHadItsTurn(record))) {
    Decision released{claims.owner, {Why::Writing, "someone uncordoned it"}};
    released.patch = releasePatch(view);
    return released;
  }
  Decision decision = overriddenDecision(view, claims);
  if (decision.patch) return decision;
  decision.patch = stopPatch(view, model::NodeState::Overridden);
  decision.patch->record->ownCordon = false;
  decision.patch->record->repair.reset();
  decision.patch->record->quarantined = false;
  decision.patch->record->quarantinedFor.clear();
  // Only a request made after the override may end it.
  decision.patch->clearRetryRequest = view.node().retryRequested;
  if (!view.node().legacyConditions.empty()) decision.patch->legacyConditions = "";
  return decision;
}

inline std::optional<Decision> overridden(const NodeView& view, const Claims& claims) {
  Decision decision = overriddenDecision(view, claims);
  if (decision.patch) return decision;
  const bool newNotice = !claims.notices.empty() && kindOf(*view.record()) == ClaimKind::Notice &&
                         noticeOn(view.node()).text != view.record()->notice;
  if (view.node().retryRequested || newNotice || requestMayTakeOver(view, claims)) {
    decision.patch = releasePatch(view);
    decision.patch->clearRetryRequest = view.node().retryRequested;
  } else if (!claims.owner && claims.allClear()) {
    return orphaned(view);
  }
  return decision;
}

}  // namespace draino::drain::phases
