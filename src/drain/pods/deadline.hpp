// Fits a pod's surge, handshake and grace period into the time that a notice leaves.
#pragma once

#include <algorithm>

#include "claims/provider_notice.hpp"
#include "pods/verdict.hpp"

namespace draino::drain {

/// A deadline that has passed with the node still there cuts nothing, or a slip in a date would kill every pod at once.
inline void cutToDeadline(const NodeView& view, PodVerdict& verdict) {
  const model::WallTime deadline = deadlineOf(view);
  if (deadline == model::WallTime::max() || view.passed(deadline)) return;
  const auto endSeenFrom = [&](model::WallTime time) {
    return deadline - std::min(view.settings().evictionHeadroom, (deadline - time) / 4);
  };
  const model::WallTime now = view.now().wall;
  const model::WallTime start = view.record() == nullptr ? now : view.record()->drainStartedAt.value_or(now);
  // Where the time does not do for both, the pod has half of it to stop.
  const model::WallTime evictBy =
      endSeenFrom(start) - std::min<model::Duration>(verdict.gracePeriod, (endSeenFrom(start) - start) / 2);
  const auto left = std::chrono::floor<std::chrono::seconds>(endSeenFrom(now) - now);
  PlannedMove& move = verdict.planned.value();
  move.evictBy = std::chrono::floor<std::chrono::seconds>(evictBy);
  move.outOfTime = view.passed(*move.evictBy);
  move.ignored |= move.outOfTime;
  verdict.timeLeft = std::max(left, std::chrono::seconds(1));
}

}  // namespace draino::drain
