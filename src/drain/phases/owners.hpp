#pragma once

#include <algorithm>

#include "gates/gates.hpp"
#include "phases/record.hpp"
#include "pods/remaining_pods.hpp"
#include "pods/steps/handshake.hpp"

namespace draino::drain::phases {

// What a drain does for the owners of its pods, and how long it lets them keep its slot.

inline Reason awaitingOwners() {
  return {Why::AwaitingOwners, "the drain waits for the pods' owners, and has given up its slot"};
}

/// Whether a drain that has nothing to send has waited for owners for as long as they may keep its slot.
inline bool hasHadItsSlot(const NodeView& view, const BoundPolicy& owner, const RemainingPods& pods) {
  // A stranger's budget that lets one pod go now and then is a wait too, unless the drain is about to be blocked.
  const bool trickles =
      std::ranges::any_of(pods.failing, [&](const PodReport& pod) { return pod.ns != owner.spec->ns; }) &&
      pods.deadline > view.now().steady + view.settings().evictionHeadroom;
  return (!pods.awaited.empty() || trickles) && view.passed(view.tracked().stateSince.steady + slotTime(view, owner));
}

inline void retakeSlot(const NodeView& view, Decision& decision) {
  const std::optional<Reason> hold =
      heldFromDrainSlot(view, *decision.policy, Step::RetakeSlot, view.record()->planned);
  decision.reason = hold.value_or(Reason{Why::Evicting, "evicting pods"});
  if (hold) return;
  decision.patch = patchFor(view, Event::RetakesSlot);
  decision.takesSlot = drainSlotFor(view.record()->planned);
}

/// Has the decision go on with the pods' surges and handshakes. Returns whether that takes a patch of the node first.
inline bool takeSteps(const NodeView& view, RemainingPods& pods, Decision& decision) {
  decision.podPatches = std::move(pods.podPatches);
  if (pods.toAsk.empty()) return false;
  decision.patch = patchInPlace(view);
  std::map<std::string, model::WallTime>& askedAt = decision.patch->record->askedAt;
  for (const std::string& uid : pods.toAsk) {
    if (askedAt.size() < steps::kMostAskedPods) askedAt.emplace(uid, view.now().wall);
  }
  return true;
}

}  // namespace draino::drain::phases
