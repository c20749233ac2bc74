#include "phases/node_progress.hpp"

#include "triggers/triggers.hpp"

namespace draino::drain {

void NodeProgress::observe(const NodeView& view, const Triggers& triggers, bool policiesKnown) {
  const model::Node& node = view.node();
  const model::Record* record = view.record();
  const auto keepSince = [&](std::optional<model::Moment>& since, bool holds) {
    since = holds ? since.value_or(view.now()) : std::optional<model::Moment>();
  };
  const bool clear = record != nullptr && triggers.areClearFor(*record);
  keepSince(healthySince, clear && node.ready());
  keepSince(orphanedSince, record != nullptr && !triggers.owner);
  const bool overridden = view.state() == model::NodeState::Overridden;
  uncordonedByAutoscaler &= record != nullptr && !overridden && !node.unschedulable;
  // A list may skip the end of one cordon and the start of the next.
  const model::WallTime cordonedAt = record == nullptr ? model::WallTime() : record->cordonedAt;
  sawUncordon &= std::exchange(observedCordon, cordonedAt) == cordonedAt;
  sawUncordon = record != nullptr && !uncordonedByAutoscaler && (sawUncordon || !node.unschedulable);
  const bool cleared = policiesKnown && triggers.owner && clear;
  clearedSinceOverride = (sawUncordon || overridden) && (clearedSinceOverride || cleared);
  if (record == nullptr || !record->drainStartedAt) {
    evictions = {};
    successWithheld = false;
  }
  if (!isUnderway(view.state())) {
    awaitsVolumesSince.reset();
    warnedOfVolumes = false;
  }
  if (!view.holdsDrainSlot()) evictions.halt(view.now());
}

}  // namespace draino::drain
