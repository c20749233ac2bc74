// A node whose pods are being evicted, or whose drain only waits for their owners.
#pragma once

#include <algorithm>

#include "phases/states/drained.hpp"
#include "pods/preparations/handshake.hpp"

namespace draino::drain::phases {

inline std::optional<Hold> evictionHold(const NodeView& view, const Claim& owner) {
  if (owner.isPending()) return Reason{Why::TriggerPending, owner.pending};
  return heldBy(view, owner, {Effect::Evict});
}

/// Whether a drain that has nothing to send has waited for owners for as long as they may keep its slot.
inline bool hasHadItsSlot(const NodeView& view, const BoundPolicy& owner, const RemainingPods& pods) {
  // A stranger's budget that lets one pod go now and then is a wait too, unless the drain is about to be blocked.
  const bool trickles =
      std::ranges::any_of(pods.failing, [&](const PodReport& pod) { return pod.ns != owner.spec->ns; }) &&
      pods.deadline > view.now().steady + view.settings().evictionHeadroom;
  return (!pods.awaited.empty() || trickles) && view.passed(view.tracked().stateSince.steady + slotTime(view, owner));
}

/// Has the decision go on with the pods' surges and handshakes. Returns whether that takes a patch of the node first.
inline bool preparePods(const NodeView& view, RemainingPods& pods, Decision& decision) {
  decision.podPatches = std::move(pods.podPatches);
  if (pods.toAsk.empty()) return false;
  decision.patch = patchInPlace(view);
  std::map<std::string, model::WallTime>& askedAt = decision.patch->record->askedAt;
  for (const std::string& uid : pods.toAsk) {
    if (askedAt.size() < preparations::kMostAskedPods) askedAt.emplace(uid, view.now().wall);
  }
  return true;
}

inline Decision stall(const NodeView& view, const Claim& owner, const std::optional<Hold>& hold, RemainingPods pods) {
  Decision decision{owner, hold ? hold->reason : Reason{Why::Blocked, "the drain makes no progress"},
                    patchTo(view, model::NodeState::Blocked), std::move(pods.lingering)};
  decision.patch->record->blockedAt = view.now().wall;
  decision.patch->record->timesBlocked = std::min(view.record()->timesBlocked, 1000) + 1;
  return decision;
}

inline void retakeSlot(const NodeView& view, Decision& decision) {
  model::NodePatch patch = patchTo(view, model::NodeState::Draining);
  const std::optional<Hold> hold = heldBy(view, decision.claim, patch);
  decision.reason = hold ? hold->reason : Reason{Why::Evicting, "evicting pods"};
  if (!hold) decision.patch = std::move(patch);
}

inline std::optional<Decision> draining(const NodeView& view, const Claims& claims) {
  if (!ownerGoesOn(view, claims)) return std::nullopt;
  const Claim& owner = claims.owner;
  const Reason awaitingOwners{Why::AwaitingOwners, "the drain waits for the pods' owners, and has given up its slot"};
  Decision decision{owner, view.holdsDrainSlot() ? Reason{Why::Evicting, "evicting pods"} : awaitingOwners};
  // Once it is empty the node may be deleted, and its record with it.
  if (view.startAwaitsSaving(*owner.policy)) return decision;
  // That wait is no lack of progress.
  const std::optional<Hold> hold = evictionHold(view, owner);
  if (hold && hold->reason.why == Why::LoadBalancers) return held(owner, *hold);
  RemainingPods pods = remainingPods(view, owner);
  if (pods.lingering.empty()) return endOfDrain(view, owner, std::move(pods));

  const bool idle = !view.progress().evictions.anyInFlight() && (hold || !pods.anyReady);
  const bool overdue = pods.deadline && view.passed(*pods.deadline);
  if (overdue && idle) return stall(view, owner, hold, std::move(pods));

  decision.volumesOverdue = pods.volumesOverdue;
  decision.pods = pods.failing;
  decision.pods.insert(decision.pods.end(), pods.awaited.begin(), pods.awaited.end());
  if (view.holdsDrainSlot() && idle && hasHadItsSlot(view, *owner.policy, pods)) {
    decision.reason = awaitingOwners;
    decision.patch = patchTo(view, model::NodeState::AwaitingOwners);
    return decision;
  }
  if (hold) decision.reason = hold->reason;
  if (hold || preparePods(view, pods, decision)) return decision;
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

}  // namespace draino::drain::phases
