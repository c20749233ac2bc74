// A drain that made no progress has given up its slot, and is tried again with back-off.
#pragma once

#include <chrono>

#include "phases/states/draining.hpp"

namespace draino::drain::phases {

inline constexpr model::Duration kFirstBlockedWait = std::chrono::minutes(1);
inline constexpr model::Duration kLongestBlockedWait = std::chrono::minutes(30);

/// A pod may surge that could not before. After a surge that has failed, the next one keeps to the back-off.
inline bool hasSurgeToTry(const RemainingPods& pods) {
  const auto failedToSurge = [](const PodReport& pod) { return pod.obstacle.kind == Obstacle::Kind::Surge; };
  return std::ranges::count(pods.podPatches, model::PodPatch::Kind::Detach, &model::PodPatch::kind) > 0 &&
         std::ranges::none_of(pods.failing, failedToSurge);
}

inline std::optional<Decision> blocked(const NodeView& view, const Claims& claims) {
  if (!ownerGoesOn(view, claims)) return std::nullopt;
  const Claim& owner = claims.owner;
  RemainingPods pods = remainingPods(view, owner);
  if (pods.lingering.empty()) return endOfDrain(view, owner, std::move(pods));

  const std::optional<Hold> evictionsHeld = evictionHold(view, owner);
  std::optional<Hold> hold = evictionsHeld;
  if (!pods.anyToTry) hold = Reason{Why::Blocked, "evicted pods have not gone"};
  const int doublings = view.node().retryRequested ? 0 : view.record()->timesBlocked - 1;
  const model::Moment due = view.tracked().stateSince + doubled(kFirstBlockedWait, doublings, kLongestBlockedWait);
  if (!hold && !pods.anyReady && !hasSurgeToTry(pods) && !view.passed(due.steady)) {
    hold =
        Reason{Why::Blocked, "the drain makes no progress; it is tried again at " + model::formatTimestamp(due.wall)};
  }
  model::NodePatch retry = patchTo(view, model::NodeState::Draining);
  if (!hold) hold = heldBy(view, owner, retry);
  if (!hold) return Decision{owner, {Why::Evicting, "trying again"}, std::move(retry), std::move(pods.lingering)};
  Decision decision = held(owner, {hold->reason, std::move(pods.lingering)});
  // What has begun goes on, but a new surge waits for the next try.
  std::erase_if(pods.podPatches, [](const auto& patch) { return patch.kind == model::PodPatch::Kind::Detach; });
  if (!evictionsHeld) preparePods(view, pods, decision);
  return decision;
}

}  // namespace draino::drain::phases
