#pragma once

#include <fmt/format.h>

#include "gates/gates.hpp"
#include "phases/record.hpp"
#include "triggers/legacy_cordon.hpp"

namespace draino::drain::phases {

inline Step stepToTake(const NodeView& view) {
  return view.node().unschedulable ? Step::TakeCordoned : Step::Cordon;
}

inline model::NodePatch claimPatch(const NodeView& view, const TriggerResult& fired, bool adopted) {
  const model::Node& node = view.node();
  model::NodePatch patch = patchFor(view, Event::Triggered);
  model::Record& record = *patch.record;
  record.ownCordon = adopted || !node.unschedulable;
  record.adopted = adopted;
  record.cordonedAt = view.now().wall;
  record.recentCordons = view.tracked().cordonsWithinHour(view.now().steady) + 1;
  giveTo(view, fired, record);
  if (!node.unschedulable) {
    patch.unschedulable = true;
    if (fired.legacyConditions != node.legacyConditions) patch.legacyConditions = fired.legacyConditions;
  }
  return patch;
}

inline Decision dryRunOf(const NodeView& view, const TriggerResult& fired) {
  const BoundPolicy& policy = *fired.policy;
  const char* action = policy.spec->skipDrain ? "cordon" : "cordon and drain";
  Decision decision{&policy, Reason{Why::DryRun, fmt::format("dryRun: would {} for {}", action, fired.firedText())}};
  if (const std::optional<Reason> hold = heldBy(view, policy, stepToTake(view))) {
    decision.reason.text += "; the cordon would be held: " + hold->text;
    return decision;
  }
  decision.wouldCordon = !view.node().unschedulable;
  if (std::optional<Hold> hold = policy.spec->skipDrain ? std::nullopt : checkGates(view, policy, Step::StartDrain)) {
    decision.reason.text += "; the drain would be held: " + hold->reason.text;
    view.wakeOn(std::move(hold->endsOn));
  }
  return decision;
}

/// The node has no record of this installation's. The first triggered policy that may take it does.
inline std::optional<Decision> unclaimed(const NodeView& view, const Triggers& triggers) {
  if (std::optional<Reason> reason = handsOff(view)) {
    return Decision{triggers.firing.empty() ? nullptr : triggers.firing.front().policy, std::move(*reason)};
  }
  const BoundPolicy* adopter = triggers::adopterOf(view);
  std::optional<Decision> held;
  for (const TriggerResult& fired : triggers.firing) {
    std::optional<Reason> hold = heldBy(view, *fired.policy, stepToTake(view));
    if (!hold) {
      return Decision{fired.policy, Reason{Why::Writing, "triggered by " + fired.firedText()},
                      claimPatch(view, fired, adopter != nullptr), SlotKind::Cordon};
    }
    if (!held) held = Decision{fired.policy, std::move(*hold)};
  }
  if (held) return held;
  if (adopter != nullptr) {
    if (std::optional<Reason> hold = heldBy(view, *adopter, Step::TakeCordoned))
      return Decision{adopter, std::move(*hold)};
    return Decision{adopter, Reason{Why::Writing, "adopts the cordon that the old draino left"},
                    claimPatch(view, {.policy = adopter}, true)};
  }
  if (triggers.firingDryRun) return dryRunOf(view, *triggers.firingDryRun);
  return Decision{.reason = {Why::Healthy, "no trigger fires"}};
}

}  // namespace draino::drain::phases
