#pragma once

#include <fmt/format.h>

#include "gates/gates.hpp"
#include "phases/planned.hpp"
#include "phases/record.hpp"
#include "triggers/legacy_cordon.hpp"

namespace draino::drain::phases {

inline Step stepToTake(const NodeView& view) {
  return view.node().unschedulable ? Step::TakeCordoned : Step::Cordon;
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
    const std::vector<TriggerResult>& wanting = triggers.firing.empty() ? triggers.planned : triggers.firing;
    return Decision{wanting.empty() ? nullptr : wanting.front().policy, std::move(*reason)};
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
  // A roll leaves a node with a fault alone, but whoever asks for it by name does not.
  if (held && triggers.request() == nullptr) return held;
  if (!triggers.planned.empty() && (held || adopter == nullptr)) {
    return startPlanned(view, held ? std::span(triggers.planned).first(1) : std::span(triggers.planned));
  }
  if (adopter != nullptr) {
    if (std::optional<Reason> hold = heldBy(view, *adopter, Step::TakeCordoned))
      return Decision{adopter, std::move(*hold)};
    return Decision{adopter, Reason{Why::Writing, "adopts the cordon that the old draino left"},
                    claimPatch(view, {.policy = adopter}, true)};
  }
  if (const std::optional<TriggerResult>& fired = triggers.firingDryRun) {
    return fired->planned ? dryRunOfPlanned(view, *fired) : dryRunOf(view, *fired);
  }
  if (const std::string& error = view.node().maintenance.requestError; !error.empty()) {
    return Decision{.reason = {Why::DamagedRequest, "draino/request cannot be read: " + model::printable(error)}};
  }
  return Decision{.reason = {Why::Healthy, "no trigger fires"}};
}

}  // namespace draino::drain::phases
