#include "phases/decision.hpp"

#include <algorithm>
#include <cassert>
#include <stdexcept>

#include "claims/actions.hpp"
#include "draino/model/names.hpp"
#include "gangs/gang_node.hpp"
#include "gates/holds/pause.hpp"
#include "phases/autoscaler_marks.hpp"
#include "phases/history.hpp"
#include "phases/marks.hpp"
#include "phases/patches.hpp"
#include "phases/state_machine.hpp"
#include "phases/states/left_alone.hpp"
#include "phases/states/withdrawn.hpp"
#include "phases/turn_patches.hpp"
#include "turns/review.hpp"

namespace draino::drain {
namespace {

bool hasStrayLabel(const NodeView& view) {
  return !view.node().record && view.node().labels.has(model::names::kState) &&
         std::ranges::any_of(view.policies(), &BoundPolicy::acts);
}

/// Adds to a patch all that follows from its record, so that no phase need think of that.
void complete(const NodeView& view, const Claims& claims, model::NodePatch& patch) {
  if (patch.record) {
    if (effectsOf(view.record(), patch).has(Effect::StartDrain)) notePodsAtStart(view, *patch.record);
    awaitOthers(view, claims, *patch.record);
    view.settings().sign(*patch.record);
  }
  remember(view, claims, patch);
  matchMarksToRecord(view, patch);
  matchTurnsToRecord(view, claims, patch);
}

/// A mark comes off even a node that is left alone, since no action may run there.
std::optional<model::NodePatch> patchToUnmark(const NodeView& view) {
  if (const model::Record* record = view.record(); record != nullptr && record->isAt(model::stages::kRunning)) {
    const policy::Action* action = runningAction(view);
    const bool marked = action == nullptr ? !view.node().maintenance.markKeys.empty() : canBeWithdrawn(view, *action);
    return marked ? std::optional(phases::withdrawalPatch(view)) : std::nullopt;
  }
  if (view.node().record) return std::nullopt;
  if (view.node().maintenance.markKeys.empty() && changesOfAutoscalerMarks(view, nullptr).empty()) return std::nullopt;
  model::NodePatch patch = patchInPlace(view);
  patch.keepsDamagedRecord = !view.node().recordError.empty();
  return patch;
}

/// Whether anything that follows from the record is not as it should be.
bool isOutOfStep(const NodeView& view, const model::Turns& turns) {
  const model::Maintenance& stored = view.node().maintenance;
  const bool marksAreDue = view.record() != nullptr && view.record()->isAt(model::stages::kRunning);
  return turns != stored.turns || !stored.turnsError.empty() || requestHasLostGrant(view) || hasStrayLabel(view) ||
         (!marksAreDue && !stored.markKeys.empty()) || !changesOfAutoscalerMarks(view, view.record()).empty() ||
         (!view.node().record && stored.releaseRequested && !turns.empty());
}

/// What must be written although no phase asks for it: the end of a drain that nobody wants any more, what has fired
/// since the record was written, what has become of the node's turns, and a label or a mark that is wrong.
std::optional<model::NodePatch> correction(const NodeView& view, const Claims& claims) {
  if (view.settings().defaults.dryRun) return std::nullopt;
  const bool leftAlone = handsOff(view).has_value();
  const bool mayDrain = !leftAlone && claims.owner.signal != Signal::Clear && !claims.owner.settings().skipDrain;
  if (isUnderway(view.state()) && !mayDrain) return stopPatch(view, model::NodeState::Cordoned);
  if (leftAlone) return phases::reasonToLeaveAlone(view) ? patchToUnmark(view) : std::nullopt;

  model::NodePatch patch = patchInPlace(view);
  if (isOutOfStep(view, currentTurns(view, claims))) return patch;
  if (!patch.record) return std::nullopt;
  if (view.state() != model::NodeState::Overridden) {
    if (claims.owner.fires() &&
        (patch.record->longestTrigger < claims.owner.longest || claims.owner.kind == ClaimKind::Notice)) {
      giveTo(view, claims.owner, *patch.record);
    }
    awaitOthers(view, claims, *patch.record);
    patch.record->excludedFromLoadBalancers = excludesFromLoadBalancers(view, *patch.record);
  }
  // A pause takes the requests back, so each pod has its whole time again afterwards.
  if (!patch.record->askedAt.empty() && claims.owner && gates::isPaused(view, claims.owner)) {
    patch.record->askedAt.clear();
  }
  const bool labelled = view.node().labels.has(model::names::kState, model::toString(patch.record->state));
  return labelled && *patch.record == *view.record() ? std::nullopt : std::optional(patch);
}

/// The one place that every proposal passes. The gates are asked about the write as it would be sent, whichever phase
/// has made it, so no phase can slip past one. A write that they hold is dropped.
void admit(const NodeView& view, const Claims& claims, Decision& decision) {
  if (decision.patch) {
    complete(view, claims, *decision.patch);
    if (!movesOf(view.record(), decision.patch->record.get())) {
      throw std::logic_error("the table of transitions has no row for this patch");
    }
    decision.effects = effectsOf(view.record(), *decision.patch);
    decision.patch->startsAction = decision.effects.has(Effect::StartAction);
  }
  decision.effects.add(Effect::Evict, !decision.evictions.empty() || !decision.podPatches.empty());
  if (decision.effects.empty()) return;
  if (!decision.claim) throw std::logic_error("a write is proposed for no claim");
  if (std::optional<Hold> hold = heldBy(view, decision.claim, decision.effects)) {
    decision = held(decision.claim, std::move(*hold));
  }
}

}  // namespace

Decision decide(const ServiceState& service, const std::string& node, const std::vector<PodPtr>* onlyPods) {
  const NodeView whole(service, node);
  return decide(onlyPods == nullptr ? whole : whole.withOnly(*onlyPods));
}

Decision decide(const NodeView& node) {
  // What the triggers read wakes the node already.
  Claims claims = readClaims(node);
  Wakeups wakeups;
  const NodeView view = node.noting(wakeups);
  for (Claim& claim : claims.planned) {
    if (view.record() == nullptr || !claim.owns(*view.record())) claim.turn = turnOf(view, claim);
  }
  Decision decision = runPhases(view, claims);
  admit(view, claims, decision);
  // A patch that waits for room may never be sent, so what has become of the turns cannot wait for it.
  const bool corrects = !decision.patch || (view.progress().misfit && isOutOfStep(view, currentTurns(view, claims)));
  if (std::optional<model::NodePatch> patch = corrects ? correction(view, claims) : std::nullopt) {
    decision.patch = std::move(patch);
    decision.evictions.clear();
    decision.podPatches.clear();
    admit(view, claims, decision);
  }
  if (decision.claim) {
    const ActionList list = actionsOf(view, decision.claim);
    decision.actions.assign(list.actions.begin(), list.actions.end());
  }
  assert(decision.evictions.empty() || (isDraining(view.state()) && !decision.patch));
  decision.claims = std::move(claims);
  decision.wakeups = std::move(wakeups);
  return decision;
}

bool needsDecision(const NodeView& view, const Claims& claims, const model::Turns& turns) {
  const model::Node& node = view.node();
  const auto isNews = [&](const model::TurnRecord& turn) {
    return (turn.isOpen() || turn.countsAsFailed()) && isOwn(view, turn);
  };
  return !claims.faults.empty() || !claims.planned.empty() || !claims.notices.empty() || !claims.noticeError.empty() ||
         claims.dryRun || node.record || !node.recordError.empty() || !node.maintenance.requestError.empty() ||
         claims.adoption || std::ranges::any_of(turns, isNews) || isOutOfStep(view, turns);
}

}  // namespace draino::drain
