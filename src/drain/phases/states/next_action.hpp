// A node that its owner still wants, and that is as empty as it can get: the next action starts, or the node rests.
#pragma once

#include <algorithm>

#include "phases/states/repairing.hpp"
#include "types/pod_kinds.hpp"

namespace draino::drain::phases {

/// Why an empty node waits, if no action is to start on it.
inline std::optional<Reason> reasonToRest(const model::Record& record, const ActionList& list) {
  if (record.quarantined) return quarantined();
  if (record.isAt(model::stages::kFailed)) return repairFailed(*record.repair);
  if (record.isAt(model::stages::kEscalating) || !list.actions.empty()) return std::nullopt;
  if (!list.refusal.empty()) return Reason{Why::ActionRefused, list.refusal};
  return Reason{Why::Drained, "the node is empty, and " + std::string(kUntilRelease)};
}

inline Decision giveUpRepair(const NodeView& view, const Claim& owner) {
  model::NodePatch patch = repairPatch(view);
  model::Repair& repair = patch.record->repair.value();
  if (repair.stage == model::stages::kSucceeded) repair.problem = "the fault came back";
  repair.stage = model::stages::kFailed;
  return {owner, repairFailed(repair), std::move(patch)};
}

inline std::optional<Decision> nextAction(const NodeView& view, const Claims& claims) {
  const Claim& owner = claims.owner;
  if (!owner.fires()) return std::nullopt;
  const model::Record& record = *view.record();
  const ActionList list = actionsOf(view, owner);
  const bool hasActions = !list.actions.empty() || !list.refusal.empty();
  if (!hasActions && !owner.work().endsWithAction && !record.quarantined && !record.awaitsRepair()) return std::nullopt;
  if (!isSafeToRepair(view, *owner.policy) || view.startAwaitsSaving(*owner.policy)) return std::nullopt;
  // A drain that has no pod left comes to its own end first.
  const bool underway = isUnderway(view.state());
  if (underway && std::ranges::none_of(view.pods(), [](const PodPtr& pod) { return occupiesNode(*pod); })) {
    return std::nullopt;
  }

  std::optional<Hold> hold = reasonToRest(record, list);
  if (!hold) {
    const std::string* next = list.next(record);
    if (next == nullptr) return giveUpRepair(view, owner);
    model::NodePatch patch = actionPatch(view, claims, *view.settings().action(*next));
    hold = heldBy(view, owner, patch);
    if (!hold) return Decision{owner, {Why::Repairing, "starts the action " + *next}, std::move(patch)};
  }
  // Meanwhile, the drain of a dead node goes on.
  const bool drains = underway || (view.state() == model::NodeState::Cordoned && !record.repair);
  if (drains && hold->reason.why != Why::AwaitingLease) return std::nullopt;
  return held(owner, std::move(*hold));
}

}  // namespace draino::drain::phases
