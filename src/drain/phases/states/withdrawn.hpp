// An action that may not run any more has its marks taken off, until it may again or counts as never started.
#pragma once

#include <algorithm>

#include "claims/actions.hpp"
#include "phases/action_patch.hpp"
#include "phases/running_action.hpp"

namespace draino::drain::phases {

/// For an agent that had seen the mark to show that it has begun. The node keeps its slot meanwhile.
inline constexpr model::Duration kTimeToShowAction = std::chrono::minutes(1);

/// The owner, or under a new name the policy of its namespace that has the same action.
inline Claim actorOf(const NodeView& view, const Claims& claims, const policy::Action& action) {
  const model::Record& record = *view.record();
  if (claims.owner || kindOf(record) == ClaimKind::Request) return claims.owner;
  const auto found = std::ranges::find_if(view.policies(), [&](const BoundPolicy* policy) {
    return policy->acts() && policy->spec->ns == tenantOf(record.policy) &&
           std::ranges::count(policy->spec->afterDrain, action.name) > 0;
  });
  return found == view.policies().end() ? Claim() : Claim{*found, kindOf(record)};
}

/// A fault, a condition or a version may clear because the action is at work, so none of them calls it off.
inline bool isCalledOff(const NodeView& view, const Claims& claims, const Claim& actor) {
  if (actor.kind == ClaimKind::Request)
    return claims.request() == nullptr || view.node().maintenance.request->id != view.record()->request;
  return actor.kind == ClaimKind::Planned && !actor.settings().planned && actor.settings().outdated.empty() &&
         std::ranges::count(claims.planned, actor.policy, &Claim::policy) == 0;
}

inline std::optional<Hold> reasonToWithdraw(const NodeView& view, const Claims& claims, const policy::Action& action) {
  const Claim actor = actorOf(view, claims, action);
  if (!actor) return Reason{Why::Orphaned, "its policy is gone, or no longer acts on the node"};
  if (isCalledOff(view, claims, actor)) return Reason{Why::Recovering, "nobody wants it any more"};
  const ActionList list = actionsOf(view, *actor.policy);
  if (std::ranges::count(list.actions, action.name) == 0)
    return Reason{Why::ActionRefused, list.refusal.empty() ? "it is asked for no more" : list.refusal};
  return heldByGate(view, actor, {Effect::Act});
}

inline model::NodePatch withdrawalPatch(const NodeView& view) {
  model::NodePatch patch = patchInPlace(view);
  patch.record->repair->stage = model::stages::kWithdrawn;
  patch.record->repair->withdrawnAt = view.now().wall;
  return patch;
}

inline Decision withdrawnFor(const Claims& claims, const policy::Action& action, Hold hold) {
  hold.reason.text = fmt::format("the action {} is withdrawn: {}", action.name, hold.reason.text);
  return held(claims.owner, std::move(hold));
}

inline std::optional<Decision> withdrawn(const NodeView& view, const Claims& claims) {
  const policy::Action& action = *runningAction(view);
  if (hasBegun(view)) return Decision{claims.owner, {Why::Repairing, describeWait(view, claims)}};
  const Claim actor = actorOf(view, claims, action);
  std::optional<Hold> hold = reasonToWithdraw(view, claims, action);
  if (!hold) {
    model::NodePatch again = actionPatch(view, claims, action);
    hold = heldBy(view, actor, again);
    if (!hold) return Decision{actor, {Why::Repairing, "starts the action " + action.name}, std::move(again)};
  }

  Decision decision = withdrawnFor(claims, action, std::move(*hold));
  const model::WallTime since = view.record()->repair->withdrawnAt.value_or(model::WallTime());
  if (!(actor && isCalledOff(view, claims, actor)) && !view.passed(since + kTimeToShowAction)) return decision;
  decision.patch = patchInPlace(view);
  std::optional<model::Repair>& repair = decision.patch->record->repair;
  repair->actions.pop_back();
  repair->stage = model::stages::kEscalating;
  repair->problem = "the action after it was withdrawn";
  if (repair->actions.empty()) repair.reset();
  return decision;
}

}  // namespace draino::drain::phases
