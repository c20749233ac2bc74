#include "phases/decision.hpp"

#include <array>
#include <cassert>

#include "draino/model/names.hpp"
#include "gates/pause.hpp"
#include "phases/asked.hpp"
#include "phases/cordon_lost.hpp"
#include "phases/draining.hpp"
#include "phases/history.hpp"
#include "phases/left_alone.hpp"
#include "phases/marks.hpp"
#include "phases/overridden.hpp"
#include "phases/recovering.hpp"
#include "phases/repairing.hpp"
#include "phases/unclaimed.hpp"
#include "phases/waiting.hpp"

namespace draino::drain {
namespace {

struct PhaseRow {
  /// If empty, the node has no record of this installation's.
  EnumSet<model::NodeState> states;
  Phase phase;
};

/// Of the rows for the node's state, the first that gives a decision counts. The last always does.
constexpr auto kPhases = [] {
  using enum model::NodeState;
  constexpr EnumSet<model::NodeState> kTaken{Cordoned, Draining, Blocked, Drained, Incomplete};
  constexpr EnumSet<model::NodeState> kAny{Cordoned, Draining, Blocked, Drained, Incomplete, Overridden};
  return std::to_array<PhaseRow>({
      {{}, phases::unclaimed},
      {kAny, phases::underDryRun},
      // Even on a node that is ignored, the record must stop claiming a cordon that is gone.
      {kTaken, phases::uncordoned},
      {kTaken, phases::cordonLost},
      {kAny, phases::leftAlone},
      {kAny, phases::released},
      {{Overridden}, phases::overridden},
      {kTaken, phases::repairing},
      {{Cordoned, Drained, Incomplete}, phases::requested},
      {{Cordoned, Draining, Blocked, Drained}, phases::afterDrain},
      {{Draining}, phases::draining},
      {{Blocked}, phases::blocked},
      {{Drained, Incomplete}, phases::drained},
      {kTaken, phases::waiting},
      {kTaken, phases::recovering},
  });
}();

Decision runPhases(const NodeView& view, const Triggers& triggers) {
  const std::optional<model::NodeState> state = view.state();
  std::optional<Decision> decision;
  for (const PhaseRow& row : kPhases) {
    if (!decision && (state ? row.states.has(*state) : row.states.empty())) decision = row.phase(view, triggers);
  }
  return std::move(decision.value());
}

bool hasStrayLabel(const NodeView& view) {
  return !view.node().record && view.node().labels.has(model::names::kState) &&
         std::ranges::any_of(view.policies(), &BoundPolicy::acts);
}

/// What must be written although no phase asks for it: the end of a drain that nobody wants any more, what has fired
/// since the record was written, and a state label that someone has changed.
std::optional<model::NodePatch> correction(const NodeView& view, const Triggers& triggers) {
  if (view.settings().defaults.dryRun) return std::nullopt;
  const bool leftAlone = handsOff(view).has_value();
  const bool mayDrain = !leftAlone && triggers.owner && triggers.owner->signal != Signal::Clear &&
                        !triggers.owner->policy->spec->skipDrain;
  if (isUnderway(view.state()) && !mayDrain) return patchFor(view, Event::DrainStops);
  if (leftAlone) return std::nullopt;
  model::NodePatch patch = patchInPlace(view);
  if (!patch.record) return hasStrayLabel(view) ? std::optional(patch) : std::nullopt;
  if (view.state() != model::NodeState::Overridden) {
    if (triggers.ownerFires() && patch.record->longestTrigger < triggers.owner->longest) {
      giveTo(view, *triggers.owner, *patch.record);
    }
    awaitOthers(view, triggers, *patch.record);
    patch.record->excludedFromLoadBalancers = excludesFromLoadBalancers(view, *patch.record);
  }
  // A pause takes the requests back, so each pod has its whole time again afterwards.
  if (!patch.record->askedAt.empty() && triggers.owner && gates::isPaused(view, *triggers.owner->policy)) {
    patch.record->askedAt.clear();
  }
  const bool labelled = view.node().labels.has(model::names::kState, model::toString(patch.record->state));
  return labelled && *patch.record == *view.record() ? std::nullopt : std::optional(patch);
}

}  // namespace

Decision decide(const ServiceState& service, const std::string& node, const std::vector<PodPtr>* onlyPods) {
  Wakeups unused;
  const NodeView whole(service, node, unused);
  return decide(onlyPods == nullptr ? whole : whole.withOnly(*onlyPods));
}

Decision decide(const NodeView& node) {
  // What the triggers read wakes the node already.
  Wakeups ofTriggers;
  Wakeups wakeups;
  const NodeView view = node.noting(wakeups);
  Triggers triggers = readTriggers(view.noting(ofTriggers));
  Decision decision = runPhases(view, triggers);
  const bool corrected = !decision.patch && (decision.patch = correction(view, triggers));
  if (corrected) {
    decision.evictions.clear();
    decision.podPatches.clear();
  }
  if (decision.patch && decision.patch->record) {
    if (!corrected || decision.patch->record->phase() != view.state())
      awaitOthers(view, triggers, *decision.patch->record);
    view.settings().sign(*decision.patch->record);
  }
  if (decision.patch) {
    remember(view, triggers, *decision.patch);
    matchMarksToRecord(view, *decision.patch);
  }
  if (view.record() != nullptr) decision.planned = view.record()->planned;
  if (decision.policy != nullptr) {
    const Ladder ladder = ladderOf(view, *decision.policy);
    decision.actions.assign(ladder.actions.begin(), ladder.actions.end());
  }
  assert(!decision.takesSlot || (decision.patch && decision.policy != nullptr));
  assert(decision.evictions.empty() || (view.holdsDrainSlot() && !decision.patch));
  decision.triggers = std::move(triggers);
  decision.wakeups = std::move(wakeups);
  return decision;
}

bool needsDecision(const NodeView& view, const Triggers& triggers) {
  const model::Node& node = view.node();
  return !triggers.firing.empty() || !triggers.planned.empty() || triggers.firingDryRun || node.record ||
         !node.recordError.empty() || !node.maintenance.requestError.empty() || triggers::adopterOf(view) != nullptr ||
         hasStrayLabel(view);
}

}  // namespace draino::drain
