#pragma once

#include <fmt/format.h>

#include <algorithm>

#include "draino/model/text.hpp"
#include "gates/gates.hpp"
#include "phases/record.hpp"
#include "pods/pod_kinds.hpp"
#include "repairs/ladder.hpp"
#include "repairs/running.hpp"

namespace draino::drain::phases {

// The afterDrain ladder, and what else keeps a node after its drain.

inline Reason repairFailed(const model::Repair& repair) {
  return {Why::RepairFailed,
          fmt::format("the action {} did not work: {}; none is left to try, so the node waits for drainoctl release",
                      model::printable(repair.actions.back()), model::printable(repair.problem, 400))};
}

/// An action is running. Until it ends, nothing else happens to the node.
inline std::optional<Decision> repairing(const NodeView& view, const Triggers& triggers) {
  using enum model::Repair::Stage;
  if (!view.record()->isAt(Running)) return std::nullopt;
  const BoundPolicy* owner = triggers.ownerPolicy();
  model::Repair repair = reviewRepair(view, triggers);
  const std::string action = model::printable(repair.actions.back());
  if (repair.stage == Escalating && (owner == nullptr || ladderOf(view, *owner).next(*view.record()) == nullptr)) {
    repair.stage = Failed;
  }
  Decision decision{owner, {Why::Repairing}};
  switch (repair.stage) {
    case Running: decision.reason.text = describeWait(view, triggers); break;
    case Succeeded: decision.reason.text = fmt::format("the action {} has worked", action); break;
    case Escalating:
      decision.reason.text = fmt::format("the action {} did not work: {}", action, repair.problem);
      break;
    case Failed: decision.reason = repairFailed(repair); break;
  }
  if (repair == view.record()->repair) return decision;
  decision.patch = patchInPlace(view);
  decision.patch->record->repair = std::move(repair);
  return decision;
}

inline model::NodePatch repairPatch(const NodeView& view) {
  return isUnderway(view.state()) ? patchFor(view, Event::RepairsDeadNode) : patchInPlace(view);
}

/// The marks go on with the very patch that records the action, so no crash can run it twice.
inline Decision startAction(const NodeView& view, const Triggers& triggers, const policy::Action& action) {
  model::NodePatch patch = repairPatch(view);
  model::Record& record = *patch.record;
  model::Repair repair{.actions = record.repair ? record.repair->actions : std::vector<std::string>(),
                       .startedAt = view.now().wall,
                       .bootId = view.node().info.bootId,
                       .versions = view.node().info.versions(),
                       .sawUnwell = isUnwell(view, triggers)};
  repair.actions.push_back(action.name);
  for (const auto& [key, value] : action.label) patch.labels[key] = value;
  for (const auto& [key, value] : action.annotate) {
    patch.annotations[key] = value;
    repair.annotations.push_back(key);
  }
  if (!record.repair) {
    // The repair of a fault is the same drain and the same ladder that the policy's roll has in store for the node.
    const auto planned = std::ranges::find(triggers.planned, triggers.ownerPolicy(), &TriggerResult::policy);
    record.work = planned == triggers.planned.end() ? std::vector<std::string>() : planned->work;
  }
  record.repair = std::move(repair);
  return {triggers.ownerPolicy(), {Why::Repairing, "starts the action " + action.name}, std::move(patch)};
}

/// Why an empty node waits, if no action is to start on it.
inline std::optional<Reason> reasonToRest(const model::Record& record, const Ladder& ladder) {
  if (record.quarantined) {
    return Reason{Why::Quarantined, "it is cordoned for a fault too often, and waits for drainoctl release"};
  }
  if (record.isAt(model::Repair::Stage::Failed)) return repairFailed(*record.repair);
  if (record.isAt(model::Repair::Stage::Escalating) || !ladder.actions.empty()) return std::nullopt;
  if (!ladder.refusal.empty()) return Reason{Why::ActionRefused, ladder.refusal};
  return Reason{Why::Drained, "the node is empty, and stays so until drainoctl release"};
}

/// Starts the next action on a node that its owner still wants, and that is as empty as it can get.
inline std::optional<Decision> afterDrain(const NodeView& view, const Triggers& triggers) {
  if (!triggers.ownerFires()) return std::nullopt;
  const model::Record& record = *view.record();
  const BoundPolicy& owner = *triggers.owner->policy;
  const Ladder ladder = ladderOf(view, owner);
  const bool hasLadder = !ladder.actions.empty() || !ladder.refusal.empty();
  if (!hasLadder && !record.planned && !record.quarantined && !record.awaitsRepair()) return std::nullopt;
  if (!isSafeToRepair(view, owner) || view.startAwaitsSaving(owner)) return std::nullopt;
  // A drain that has no pod left comes to its own end first.
  const bool underway = isUnderway(view.state());
  if (underway && std::ranges::none_of(view.pods(), [](const PodPtr& pod) { return occupiesNode(*pod); })) {
    return std::nullopt;
  }

  std::optional<Reason> rests = reasonToRest(record, ladder);
  const std::string* next = ladder.next(record);
  if (!rests && next != nullptr) rests = heldBy(view, owner, Step::Act);
  if (rests) {
    const bool drains = underway || (view.state() == model::NodeState::Cordoned && !record.repair);
    return drains ? std::nullopt : std::optional(Decision{&owner, std::move(*rests)});
  }
  if (next != nullptr) return startAction(view, triggers, *view.settings().action(*next));
  Decision decision{.policy = &owner};
  decision.patch = repairPatch(view);
  model::Repair& repair = decision.patch->record->repair.value();
  if (repair.stage == model::Repair::Stage::Succeeded) repair.problem = "the fault came back";
  repair.stage = model::Repair::Stage::Failed;
  decision.reason = repairFailed(repair);
  return decision;
}

}  // namespace draino::drain::phases
