#pragma once

#include <algorithm>

#include "phases/record.hpp"
#include "phases/waiting.hpp"

namespace draino::drain::phases {

// What people ask of a node that is taken: drainoctl release, and drainoctl drain.

inline Decision passToNewCordon(const NodeView& view, const TriggerResult& fired) {
  model::NodePatch patch = patchFor(view, Event::OwnerChanges);
  beginNewCordon(view, *patch.record);
  giveTo(view, fired, *patch.record);
  return {fired.policy, {Why::Writing, "a new cordon begins, for " + fired.firedText()}, std::move(patch)};
}

inline std::optional<Decision> released(const NodeView& view, const Triggers& triggers) {
  if (!view.node().maintenance.releaseRequested) return std::nullopt;
  const model::Record& record = *view.record();
  Decision decision{triggers.ownerPolicy(), {Why::Writing, "released by draino/release"}};
  decision.patch = releasePatch(view);
  const auto fault = std::ranges::find_if(
      triggers.firing, [&](const TriggerResult& fired) { return !fired.kept && mayOwn(view, *fired.policy); });
  const bool onlyFault = !record.planned && !record.quarantined && !record.repair && !triggers.firing.empty();
  if (onlyFault || view.state() == model::NodeState::Overridden) {
    decision.patch = patchInPlace(view);
  } else if (fault != triggers.firing.end()) {
    // A node with a fault must not take pods in between.
    decision = passToNewCordon(view, *fault);
  }
  decision.patch->releaseRequested = false;
  return decision;
}

/// A request takes over a node that has come to rest after a fault, or after an earlier request.
inline std::optional<Decision> requested(const NodeView& view, const Triggers& triggers) {
  const TriggerResult* request = triggers.request();
  if (request == nullptr) return std::nullopt;
  const model::Record& record = *view.record();
  const bool resting = view.state() != model::NodeState::Cordoned || record.isAt(model::Repair::Stage::Failed);
  if (!resting || record.isAt(model::Repair::Stage::Escalating)) return std::nullopt;
  const bool isNew =
      isCordonedFor(record, *request) ? record.request != view.node().maintenance.request->id : !record.planned;
  if (!isNew || !mayTakeForRequest(view, triggers) || !mayOwn(view, *request->policy)) return std::nullopt;
  // Only release ends a quarantine. A failed repair gives way to a request that brings an action of its own.
  if (record.quarantined || (record.awaitsRepair() && request->policy->spec->afterDrain.empty())) return std::nullopt;
  // The fault would take the node back from a request that cannot start.
  const bool contested = !triggers.firing.empty() && view.state() != model::NodeState::Drained;
  if (contested &&
      (request->policy->spec->skipDrain || heldFromDrainSlot(view, *request->policy, Step::StartDrain, true)))
    return std::nullopt;
  return passToNewCordon(view, *request);
}

}  // namespace draino::drain::phases
