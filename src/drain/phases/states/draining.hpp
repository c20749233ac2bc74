// A node whose pods are being evicted, or whose drain only waits for their owners.
#pragma once

#include <algorithm>

#include "phases/states/drained.hpp"
#include "pods/preparations/handshake.hpp"
#include "pods/preparations/waits.hpp"

namespace draino::drain::phases {

inline std::optional<Hold> evictionHold(const NodeView& view, const Claim& owner) {
  if (owner.isPending()) return Reason{Why::TriggerPending, owner.pending};
  return heldBy(view, owner, {Effect::Evict});
}

/// Whether a drain that has nothing to send has waited for owners for as long as they may keep its slot.
inline bool hasHadItsSlot(const NodeView& view, const BoundPolicy& owner, const RemainingPods& pods) {
  if (pods.waiting.size() == pods.lingering.size()) return true;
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

inline void retakeSlot(const NodeView& view, const RemainingPods& pods, Decision& decision) {
  model::NodePatch patch = patchTo(view, model::NodeState::Draining);
  const std::set<model::Uid> stranded = preparations::podsWithNowhereToGo(view);
  decision.claim.turn.goesAlone =
      std::ranges::any_of(pods.due, [&](const PodVerdict& each) { return stranded.contains(each.pod->uid); });
  const std::optional<Hold> hold = heldBy(view, decision.claim, patch);
  decision.reason = hold ? hold->reason : Reason{Why::Evicting, "evicting pods"};
  if (!hold) decision.patch = std::move(patch);
}

/// Why a drain that has no slot goes no further.
inline Hold reasonToWait(const NodeView& view, const RemainingPods& pods) {
  if (!pods.finishing.empty()) {
    const model::WallTime last =
        std::ranges::max(pods.finishing, {}, [](const auto& each) { return each.second; }).second;
    return Reason{Why::AwaitingJobs, "it waits for its jobs to finish, until " + model::formatTimestamp(last)};
  }
  const GangPlanPtr plan = view.gangPlan(view.record()->policy);
  if (plan && !pods.waiting.empty())
    return plan->wait.value_or(Reason{Why::AwaitingGang, "it waits for the other nodes of its gang"});
  if (plan && pods.awaited.empty()) return Reason{Why::Evicting, "evicting its gang"};
  return Reason{Why::AwaitingOwners, "the drain waits for the pods' owners, and has given up its slot"};
}

inline std::optional<Decision> draining(const NodeView& view, const Claims& claims) {
  if (!ownerGoesOn(view, claims)) return std::nullopt;
  const Claim& owner = claims.owner;
  Decision decision{owner, {Why::Evicting, "evicting pods"}};
  // Once it is empty the node may be deleted, and its record with it.
  if (view.startAwaitsSaving(*owner.policy)) return decision;
  // That wait is no lack of progress.
  const std::optional<Hold> hold = evictionHold(view, owner);
  if (hold && hold->reason.why == Why::LoadBalancers) return held(owner, *hold);
  RemainingPods pods = remainingPods(view, owner);
  if (pods.lingering.empty()) return endOfDrain(view, owner, std::move(pods));

  const bool idle = !view.progress().evictions.anyInFlight() && (hold || !pods.anyReady);
  const bool overdue = pods.deadline && view.passed(*pods.deadline);
  // A gang's node that is only held has no slot to give up, and its gang may be down until it goes on.
  const bool onlyHeld = hold && !view.holdsDrainSlot() && !view.record()->gangTurn.empty();
  if (overdue && idle && !onlyHeld) return stall(view, owner, hold, std::move(pods));

  decision.volumesOverdue = pods.volumesOverdue;
  decision.pods = pods.failing;
  decision.pods.insert(decision.pods.end(), pods.awaited.begin(), pods.awaited.end());
  for (const auto& [pod, deadline] : decision.finishing = pods.finishing)
    decision.pods.push_back({pod->ns(), pod->name, PodAction::Wait, "until " + model::formatTimestamp(deadline)});
  const bool givesUpSlot = view.holdsDrainSlot() && idle && hasHadItsSlot(view, *owner.policy, pods);
  if (givesUpSlot || !view.holdsDrainSlot()) {
    Hold wait = reasonToWait(view, pods);
    decision.reason = std::move(wait.reason);
    std::ranges::move(wait.pods, std::back_inserter(decision.pods));
  }
  if (givesUpSlot) {
    decision.patch = patchTo(view, model::NodeState::AwaitingOwners);
    decision.patch->record->awaitsJobs = !pods.finishing.empty();
    return decision;
  }
  if (hold) decision.reason = hold->reason;
  if (hold || preparePods(view, pods, decision)) return decision;
  if (!view.holdsDrainSlot()) {
    if (pods.needsSlot) retakeSlot(view, pods, decision);
    if (decision.patch) return decision;
    const auto needsSlot = [&](const PodVerdict& each) { return !preparations::goesWithGang(view, each); };
    std::erase_if(pods.due, needsSlot);
    std::erase_if(pods.retries, needsSlot);
  }
  // While a patch may yet apply, it is not known that the node still has its drain slot.
  if (!view.progress().writes.attempts().empty()) return decision;
  decision.evictions = std::move(pods.due);
  // Or slow refusals could keep one in flight for ever.
  if (!overdue) decision.evictions.insert(decision.evictions.end(), pods.retries.begin(), pods.retries.end());
  return decision;
}

}  // namespace draino::drain::phases
