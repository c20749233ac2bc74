#pragma once

#include "phases/history.hpp"
#include "phases/recovering.hpp"
#include "phases/waiting.hpp"

namespace draino::drain::phases {

inline Decision overriddenDecision(const NodeView& view, const Triggers& triggers) {
  Decision decision{triggers.ownerPolicy(),
                    {Why::Overridden,
                     "someone uncordoned it; it is left alone until the trigger has cleared once, or "
                     "draino/drain-retry=true is set"}};
  if (view.progress().clearedSinceOverride && triggers.owner) decision.patch = releasePatch(view);
  return decision;
}

/// Someone has lifted the cordon, and the record does not say so yet.
inline std::optional<Decision> uncordoned(const NodeView& view, const Triggers& triggers) {
  if (!view.progress().sawUncordon) return std::nullopt;
  const model::Record& record = *view.record();
  // To uncordon is how people end maintenance.
  if (record.planned && (model::isRequestPolicy(record.policy) || hasHadItsTurn(record))) {
    Decision released{triggers.ownerPolicy(), {Why::Writing, "someone uncordoned it"}};
    released.patch = releasePatch(view);
    return released;
  }
  Decision decision = overriddenDecision(view, triggers);
  if (decision.patch) return decision;
  decision.patch = patchFor(view, Event::Uncordoned);
  decision.patch->record->ownCordon = false;
  decision.patch->record->repair.reset();
  decision.patch->record->quarantined = false;
  // Only a request made after the override may end it.
  decision.patch->clearRetryRequest = view.node().retryRequested;
  if (!view.node().legacyConditions.empty()) decision.patch->legacyConditions = "";
  return decision;
}

inline std::optional<Decision> overridden(const NodeView& view, const Triggers& triggers) {
  Decision decision = overriddenDecision(view, triggers);
  if (decision.patch) return decision;
  if (view.node().retryRequested || (triggers.request() != nullptr && mayTakeForRequest(view, triggers))) {
    decision.patch = releasePatch(view);
    decision.patch->clearRetryRequest = view.node().retryRequested;
  } else if (!triggers.owner && triggers.allClear()) {
    return orphaned(view);
  }
  return decision;
}

}  // namespace draino::drain::phases
