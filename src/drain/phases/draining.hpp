#pragma once

#include <algorithm>
#include <chrono>

#include "gates/gates.hpp"
#include "phases/owners.hpp"
#include "phases/record.hpp"
#include "pods/remaining_pods.hpp"

namespace draino::drain::phases {

// The phases of a node whose drain has begun, for as long as its owner's trigger has not cleared.

inline constexpr model::Duration kFirstBlockedWait = std::chrono::minutes(1);
inline constexpr model::Duration kLongestBlockedWait = std::chrono::minutes(30);

inline bool ownerGoesOn(const NodeView& view, const Triggers& triggers) {
  if (!isUnderway(view.state())) return triggers.ownerFires() || (triggers.ownerPending() && !triggers.firing.empty());
  return (triggers.ownerFires() || triggers.ownerPending()) && !triggers.owner->policy->spec->skipDrain;
}

inline std::optional<Reason> evictionHold(const NodeView& view, const Triggers& triggers) {
  if (triggers.ownerPending()) return Reason{Why::TriggerPending, triggers.owner->pending};
  return heldBy(view, *triggers.owner->policy, Step::Evict);
}

/// All that may be evicted is gone.
inline Decision endOfDrain(const NodeView& view, const BoundPolicy& owner, RemainingPods pods) {
  const bool empty = pods.staying.empty();
  Decision decision{.policy = &owner,
                    .reason = empty ? Reason{Why::Drained, "only DaemonSet, mirror and finished pods are left"}
                                    : Reason{Why::Incomplete, "all that may be evicted is gone, but pods remain"},
                    .pods = std::move(pods.staying),
                    .awaitsPods = pods.awaitsPods,
                    .volumesOverdue = pods.volumesOverdue};
  if (view.state() != (empty ? model::NodeState::Drained : model::NodeState::Incomplete)) {
    decision.patch = patchFor(view, empty ? Event::Emptied : Event::PodsStay);
  }
  return decision;
}

/// No pod's turn has come, or is still to come.
inline Decision afterEvictions(const NodeView& view, const BoundPolicy& owner, RemainingPods pods) {
  if (!pods.volumesUntil) return endOfDrain(view, owner, std::move(pods));
  const std::string until = model::formatTimestamp(pods.volumesUntil->wall);
  return {.policy = &owner,
          .reason = {Why::Evicting, "waiting for the evicted pods' volumes to detach, until " + until},
          .awaitsVolumes = true};
}

inline Decision stall(const NodeView& view, const BoundPolicy& owner, const std::optional<Reason>& hold,
                      RemainingPods pods) {
  Decision decision{.policy = &owner,
                    .reason = hold.value_or(Reason{Why::Blocked, "the drain makes no progress"}),
                    .patch = patchFor(view, Event::Stalled),
                    .pods = std::move(pods.lingering)};
  decision.patch->record->blockedAt = view.now().wall;
  decision.patch->record->timesBlocked = std::min(view.record()->timesBlocked, 1000) + 1;
  return decision;
}

inline std::optional<Decision> draining(const NodeView& view, const Triggers& triggers) {
  if (!ownerGoesOn(view, triggers)) return std::nullopt;
  const BoundPolicy& owner = *triggers.owner->policy;
  Decision decision{&owner, view.holdsDrainSlot() ? Reason{Why::Evicting, "evicting pods"} : awaitingOwners()};
  // Once it is empty the node may be deleted, and its record with it.
  if (view.startAwaitsSaving(owner)) return decision;
  RemainingPods pods = remainingPods(view, owner);
  if (pods.lingering.empty()) return afterEvictions(view, owner, std::move(pods));

  const std::optional<Reason> hold = evictionHold(view, triggers);
  const bool idle = !view.progress().evictions.anyInFlight() && (hold || !pods.anyReady);
  const bool overdue = pods.deadline && view.passed(*pods.deadline);
  if (overdue && idle) return stall(view, owner, hold, std::move(pods));

  decision.volumesOverdue = pods.volumesOverdue;
  decision.pods = pods.failing;
  decision.pods.insert(decision.pods.end(), pods.awaited.begin(), pods.awaited.end());
  if (view.holdsDrainSlot() && idle && hasHadItsSlot(view, owner, pods)) {
    decision.reason = awaitingOwners();
    decision.patch = patchFor(view, Event::AwaitsOwners);
    return decision;
  }
  if (hold) decision.reason = *hold;
  if (hold || takeSteps(view, pods, decision)) return decision;
  if (!view.holdsDrainSlot()) {
    if (pods.anyReady) retakeSlot(view, decision);
    return decision;
  }
  // While a patch may yet apply, it is not known that the node still has its drain slot.
  if (!view.progress().writes.attempts().empty()) return decision;
  decision.evictions = std::move(pods.due);
  // Or slow refusals could keep one in flight for ever.
  if (!overdue) decision.evictions.insert(decision.evictions.end(), pods.retries.begin(), pods.retries.end());
  return decision;
}

inline std::optional<Decision> blocked(const NodeView& view, const Triggers& triggers) {
  if (!ownerGoesOn(view, triggers)) return std::nullopt;
  const BoundPolicy& owner = *triggers.owner->policy;
  RemainingPods pods = remainingPods(view, owner);
  if (pods.lingering.empty()) return afterEvictions(view, owner, std::move(pods));

  const std::optional<Reason> evictionsHeld = evictionHold(view, triggers);
  std::optional<Reason> hold = pods.anyToTry ? evictionsHeld : Reason{Why::Blocked, "evicted pods have not gone"};
  const int doublings = view.node().retryRequested ? 0 : view.record()->timesBlocked - 1;
  const model::Moment due = view.tracked().stateSince + doubled(kFirstBlockedWait, doublings, kLongestBlockedWait);
  if (!hold && !pods.anyReady && !view.passed(due.steady)) {
    hold =
        Reason{Why::Blocked, "the drain makes no progress; it is tried again at " + model::formatTimestamp(due.wall)};
  }
  if (!hold) hold = heldFromDrainSlot(view, owner, Step::ResumeDrain, view.record()->planned);
  Decision decision{.policy = &owner,
                    .reason = hold.value_or(Reason{Why::Evicting, "trying again"}),
                    .pods = std::move(pods.lingering)};
  if (hold) {
    // What has begun goes on, but a new surge waits for the next try.
    std::erase_if(pods.podPatches, [](const auto& patch) { return patch.kind == model::PodPatch::Kind::Detach; });
    if (!evictionsHeld) takeSteps(view, pods, decision);
    return decision;
  }
  decision.patch = patchFor(view, Event::DrainResumes);
  decision.takesSlot = drainSlotFor(view.record()->planned);
  return decision;
}

inline std::optional<Decision> drained(const NodeView& view, const Triggers& triggers) {
  if (!ownerGoesOn(view, triggers)) return std::nullopt;
  const BoundPolicy& owner = *triggers.owner->policy;
  RemainingPods pods = remainingPods(view, owner);
  if (pods.lingering.empty()) return endOfDrain(view, owner, std::move(pods));
  return Decision{&owner, Reason{Why::Writing, "there are pods to evict again"}, patchFor(view, Event::PodsToEvict)};
}

}  // namespace draino::drain::phases
