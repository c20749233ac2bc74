#include "phases/observe.hpp"

namespace draino::drain {

void observe(const NodeView& view, const Claims& claims, bool policiesKnown, NodeProgress& progress) {
  const model::Node& node = view.node();
  const model::Record* record = view.record();
  const auto keepSince = [&](std::optional<model::Moment>& since, bool holds) {
    since = holds ? since.value_or(view.now()) : std::optional<model::Moment>();
  };
  const bool clear = record != nullptr && claims.areClearFor(*record);
  keepSince(progress.healthySince, clear && node.ready());
  keepSince(progress.orphanedSince, record != nullptr && !claims.owner);
  const bool overridden = view.state() == model::NodeState::Overridden;
  progress.uncordonedByAutoscaler &= record != nullptr && !overridden && !node.unschedulable;
  // A list may skip the end of one cordon and the start of the next.
  const model::WallTime cordonedAt = record == nullptr ? model::WallTime() : record->cordonedAt;
  progress.sawUncordon &= std::exchange(progress.observedCordon, cordonedAt) == cordonedAt;
  progress.sawUncordon =
      record != nullptr && !progress.uncordonedByAutoscaler && (progress.sawUncordon || !node.unschedulable);
  const bool cleared = policiesKnown && claims.owner && clear;
  progress.clearedSinceOverride = (progress.sawUncordon || overridden) && (progress.clearedSinceOverride || cleared);
  // A pod that came late for one drain was there when the next began.
  const std::optional<model::WallTime> drain = record == nullptr ? std::nullopt : record->drainStartedAt;
  if (std::exchange(progress.observedDrain, drain) != drain || !drain) {
    progress.evictions = {};
    progress.successWithheld = false;
  }
  if (!isUnderway(view.state())) {
    progress.awaitsVolumesSince.reset();
    progress.warnedOfVolumes = false;
  }
  if (!view.holdsDrainSlot()) progress.evictions.halt(view.now());
}

}  // namespace draino::drain
