#include <algorithm>
#include <chrono>

#include "decision.hpp"
#include "limits.hpp"

namespace draino::drain {
namespace {

constexpr model::Duration kFirstBlockedWait = std::chrono::minutes(1);
constexpr model::Duration kLongestBlockedWait = std::chrono::minutes(30);

bool forceIsDue(const World& world, const TrackedNode& tracked, const policy::Policy& owner, const model::Pod& pod,
                Alarm& alarm) {
  if (!world.settings.allowForceDelete || !owner.forceDeleteAfter) return false;
  if (tracked.node->condition("Ready") == nullptr || tracked.node->ready()) return false;
  if (!owner.isPlatform() && owner.ns != pod.ns()) return false;
  // With no grace period left to cut, only a finalizer holds the pod.
  if (pod.deletionGrace == model::Duration::zero()) return false;
  model::Instant graceEnds = world.now.steady + (*pod.deleteBy - world.now.wall);
  if (const auto accepted = tracked.open->terminations.acceptedAt(pod.uid)) {
    graceEnds = std::max(graceEnds, *accepted + pod.deletionGrace);
  }
  return alarm.passed(graceEnds + *owner.forceDeleteAfter, world.now.steady);
}

/// Where a drain stands.
struct Survey {
  /// The pods whose turn it is.
  std::vector<PodVerdict> due;
  /// The pods of the present tier, each with what keeps it on the node.
  std::vector<PodReport> lingering;
  /// Those of them whose eviction has failed.
  std::vector<PodReport> failing;
  /// The pods that are not to be evicted, and that a drained node would not hold.
  std::vector<PodReport> staying;
  /// The most pressing turn among `due`.
  Terminations::Turn turn = Terminations::Turn::Underway;
  model::Duration longestGrace{};
};

std::string lingerReason(const TrackedNode& tracked, const model::Pod& pod) {
  if (!pod.deleteBy) return "not evicted yet";
  return tracked.node->ready() ? "still terminating" : "still terminating, on a node that is not Ready";
}

Survey survey(const World& world, const TrackedNode& tracked, const Rule& owner, Alarm& alarm) {
  const Terminations& terminations = tracked.open->terminations;
  Survey found;
  std::optional<Tier> tier;
  for (PodVerdict& verdict : judgePods(world, tracked, owner, alarm)) {
    const model::Pod& pod = *verdict.pod;
    if (verdict.action != PodAction::Evict) {
      if (verdict.occupies) found.staying.push_back(verdict.report());
      continue;
    }
    const Budgets::Cover cover = world.budgets.cover(pod);
    tier = tier.value_or(verdict.tier);
    if (verdict.tier == *tier) {
      const std::string problem = terminations.budgetHasOpened(pod.uid, cover) ? "" : terminations.problem(pod.uid);
      verdict.reason = problem.empty() || pod.deleteBy ? lingerReason(tracked, pod) : problem;
      found.lingering.push_back(verdict.report());
      if (verdict.reason == problem) found.failing.push_back(verdict.report());
      found.longestGrace = std::max<model::Duration>(found.longestGrace, verdict.gracePeriod);
    }
    const bool force = pod.deleteBy && forceIsDue(world, tracked, *owner.policy, pod, alarm);
    if (!force && (pod.deleteBy || verdict.tier != *tier)) continue;
    if (force) verdict.gracePeriod = {};
    found.turn = std::max(found.turn, terminations.turn(pod, force, cover, world.now.steady, alarm));
    found.due.push_back(std::move(verdict));
  }
  return found;
}

void moveTo(Decision& decision, const model::Node& node, model::NodeState state) {
  if (node.record->state != state) decision.patch = recordPatch(node, inState(node, state));
}

void finish(const TrackedNode& tracked, Survey& found, Decision& decision) {
  const bool empty = found.staying.empty();
  decision.reason = empty ? Reason{Why::Drained, "only DaemonSet, mirror and finished pods are left"}
                          : Reason{Why::Incomplete, "all that may be evicted is gone, but pods remain"};
  decision.pods = std::move(found.staying);
  moveTo(decision, *tracked.node, empty ? model::NodeState::Drained : model::NodeState::Incomplete);
}

void goOn(const World& world, const TrackedNode& tracked, Survey& found, const Hold& hold, Decision& decision) {
  const Terminations& terminations = tracked.open->terminations;
  const model::Instant deadline = terminations.lastProgress() + found.longestGrace + world.settings.evictionHeadroom;
  const bool overdue = decision.alarm.passed(deadline, world.now.steady);
  if (overdue && !terminations.anyInFlight() && (hold || found.turn != Terminations::Turn::Ready)) {
    decision.reason = hold.value_or(Reason{Why::Blocked, "the drain makes no progress"});
    decision.pods = std::move(found.lingering);
    moveTo(decision, *tracked.node, model::NodeState::Blocked);
    decision.patch->record->blockedAt = world.now.wall;
    decision.patch->record->timesBlocked = std::min(decision.patch->record->timesBlocked, 1000) + 1;
    return;
  }
  decision.reason = hold.value_or(Reason{Why::Evicting, "evicting pods"});
  decision.pods = std::move(found.failing);
  // While a patch may yet apply, it is not known that the node still has its drain slot.
  if (!hold && tracked.open->writes.attempts().empty()) decision.evictions = std::move(found.due);
}

void retry(const World& world, const TrackedNode& tracked, Survey& found, Hold hold, Decision& decision) {
  const model::Node& node = *tracked.node;
  decision.pods = std::move(found.lingering);
  if (found.turn == Terminations::Turn::Underway) {
    decision.reason = {Why::Blocked, "evicted pods have not gone"};
    return;
  }
  const int doublings = node.retryRequested ? 0 : node.record->timesBlocked - 1;
  const model::Moment due = tracked.stateSince + doubled(kFirstBlockedWait, doublings, kLongestBlockedWait);
  if (!hold && found.turn != Terminations::Turn::Ready && !decision.alarm.passed(due.steady, world.now.steady)) {
    hold =
        Reason{Why::Blocked, "the drain makes no progress; it is tried again at " + model::formatTimestamp(due.wall)};
  }
  if (!hold) {
    decision.line = Line::Drain;
    hold = drainHold(world, tracked, *decision.rule, true, decision.alarm);
  }
  decision.reason = hold.value_or(Reason{Why::Evicting, "trying again"});
  if (hold) return;
  decision.takesSlot = true;
  moveTo(decision, node, model::NodeState::Draining);
}

}  // namespace

Decision decideDrain(const World& world, const TrackedNode& tracked, const Reading& owner) {
  const model::Node& node = *tracked.node;
  Decision decision{.rule = owner.rule};
  if (node.record->state == model::NodeState::Draining && world.spacing.awaitsSaving(*owner.rule, world.now)) {
    // Once it is empty the node may be deleted, and its record with it.
    decision.reason = {Why::Evicting, "evicting pods"};
    decision.alarm.by(world.spacing.lastStart(owner.rule->id)->steady + owner.rule->policy->drainBuffer);
    return decision;
  }
  Survey found = survey(world, tracked, *owner.rule, decision.alarm);
  const Hold hold = owner.signal == Signal::Firing ? standstill(world, tracked, *owner.rule)
                                                   : Reason{Why::TriggerPending, owner.pending};
  if (found.lingering.empty()) {
    finish(tracked, found, decision);
  } else if (node.record->state == model::NodeState::Draining) {
    goOn(world, tracked, found, hold, decision);
  } else if (node.record->state == model::NodeState::Blocked) {
    retry(world, tracked, found, hold, decision);
  } else {
    decision.reason = {Why::Writing, "there are pods to evict again"};
    moveTo(decision, node, model::NodeState::Cordoned);
  }
  return decision;
}

}  // namespace draino::drain
