#pragma once

#include <span>

#include "gates/pods_stay.hpp"
#include "phases/record.hpp"

namespace draino::drain::phases {

// Planned work on a node that has no record. It works on until its drain can start and finish.

inline Step plannedStep(const NodeView& view) {
  return view.node().unschedulable ? Step::TakeForPlanned : Step::StartPlanned;
}

inline Decision heldFromPlanned(const NodeView& view, const BoundPolicy& policy, Reason hold) {
  Decision decision{.policy = &policy, .reason = std::move(hold), .planned = true};
  if (decision.reason.why == Why::PodsStay) decision.pods = gates::podsInTheWay(view, policy).staying;
  if (decision.reason.why == Why::WorkloadWindow) decision.pods = gates::podsInTheWay(view, policy).notNow;
  return decision;
}

/// The first that may take the node does. There must be one at least.
inline Decision startPlanned(const NodeView& view, std::span<const TriggerResult> planned) {
  std::optional<Decision> held;
  for (const TriggerResult& fired : planned) {
    if (std::optional<Reason> hold = heldBy(view, *fired.policy, plannedStep(view))) {
      if (!held) held = heldFromPlanned(view, *fired.policy, std::move(*hold));
      continue;
    }
    const Reason reason = fired.policy->spec->skipDrain ? Reason{Why::Writing, "triggered by " + fired.firedText()}
                                                        : Reason{Why::Evicting, "draining for " + fired.firedText()};
    return {.policy = fired.policy,
            .reason = reason,
            .patch = claimPatch(view, fired, false),
            .takesSlot = SlotKind::Planned,
            .planned = true};
  }
  return std::move(held.value());
}

inline Decision dryRunOfPlanned(const NodeView& view, const TriggerResult& fired) {
  Decision decision{.policy = fired.policy, .planned = true};
  std::string text = "dryRun: would drain, in its turn, for " + fired.firedText();
  if (std::optional<Hold> hold = checkGates(view, *fired.policy, plannedStep(view))) {
    text += "; it would be held: " + hold->reason.text;
    view.wakeOn(std::move(hold->endsOn));
    decision = heldFromPlanned(view, *fired.policy, std::move(hold->reason));
  }
  decision.reason = {Why::DryRun, std::move(text)};
  return decision;
}

}  // namespace draino::drain::phases
