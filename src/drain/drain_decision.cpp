#include <algorithm>
#include <chrono>
#include <span>

#include "decision.hpp"
#include "limits.hpp"

namespace draino::drain {
namespace {

constexpr model::Duration kFirstBlockedWait = std::chrono::minutes(1);
constexpr model::Duration kLongestBlockedWait = std::chrono::minutes(30);
// How long a tier whose pods are all refused still holds up the next. Their budget may be about to open.
constexpr model::Duration kTierPatience = std::chrono::seconds(5);
// Of a pod that arrived during the drain, so that a stranger's pod cannot put off the deadline.
constexpr model::Duration kLongestLateGrace = std::chrono::seconds(30);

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
  /// The pods whose turn it is, other than `retries`.
  std::vector<PodVerdict> due;
  /// Those whose eviction is due again, or that came late. They do not keep a drain from becoming blocked.
  std::vector<PodVerdict> retries;
  /// The pods of the tiers that have begun, each with what keeps it on the node.
  std::vector<PodReport> lingering;
  /// Those of them whose eviction has failed.
  std::vector<PodReport> failing;
  /// The pods that are not to be evicted, and that a drained node would not hold.
  std::vector<PodReport> staying;
  bool awaitsPods = false;
  /// The most pressing turn among `due` and `retries`.
  Terminations::Turn turn = Terminations::Turn::Underway;
  model::Duration longestGrace{};
  /// Among the lingering pods that were there when the drain began.
  bool anyBeingEvicted = false;
  bool anyTerminating = false;
};

std::string lingerReason(const TrackedNode& tracked, const model::Pod& pod) {
  if (!pod.deleteBy) return "not evicted yet";
  return tracked.node->ready() ? "still terminating" : "still terminating, on a node that is not Ready";
}

model::Instant deadlineOf(const World& world, const TrackedNode& tracked, const Survey& found) {
  return tracked.open->terminations.lastProgress() + found.longestGrace + world.settings.evictionHeadroom;
}

/// A tier holds up the next only while it is getting somewhere: the next may be what its budgets wait for.
bool tierMayBegin(const World& world, const TrackedNode& tracked, const Survey& earlier,
                  std::span<const PodVerdict> tier, Alarm& alarm) {
  const Terminations& terminations = tracked.open->terminations;
  if (earlier.lingering.empty()) return true;
  if (servesTheNode(tier.front().tier)) return false;
  if (std::ranges::any_of(tier, [&](const PodVerdict& each) { return terminations.tried(each.pod->uid); })) return true;
  if (earlier.anyBeingEvicted) return false;
  model::Instant stalls = deadlineOf(world, tracked, earlier);
  if (!earlier.anyTerminating) stalls = std::min(stalls, terminations.lastProgress() + kTierPatience);
  return alarm.passed(stalls, world.now.steady);
}

void surveyPod(const World& world, const TrackedNode& tracked, const Rule& owner, PodVerdict verdict, bool tierBegun,
               Survey& found, Alarm& alarm) {
  using Turn = Terminations::Turn;
  const Terminations& terminations = tracked.open->terminations;
  const model::Pod& pod = *verdict.pod;
  const bool force = pod.deleteBy && forceIsDue(world, tracked, *owner.policy, pod, alarm);
  if (!tierBegun && !force) return;
  const Budgets::Cover cover = world.budgets.cover(pod);
  const bool late = terminations.cameLate(pod.uid);
  if (tierBegun) {
    const bool failed = (force || !pod.deleteBy) && !terminations.budgetHasOpened(pod.uid, cover);
    const std::string problem = failed ? terminations.problem(pod.uid) : "";
    verdict.reason = problem.empty() ? lingerReason(tracked, pod) : problem;
    found.lingering.push_back(verdict.report());
    if (!problem.empty()) found.failing.push_back(verdict.report());
    const model::Duration grace = verdict.gracePeriod;
    found.longestGrace = std::max(found.longestGrace, late ? std::min(grace, kLongestLateGrace) : grace);
    found.anyTerminating |= !late && pod.deleteBy;
    found.anyBeingEvicted |= !late && !pod.deleteBy && problem.empty();
  }
  if (pod.deleteBy && !force) return;
  if (force) verdict.gracePeriod = {};
  Turn turn = terminations.turn(pod, force, cover, world.now.steady, alarm);
  if (late) turn = std::min(turn, Turn::Retry);
  found.turn = std::max(found.turn, turn);
  (turn == Turn::Retry ? found.retries : found.due).push_back(std::move(verdict));
}

Survey survey(const World& world, const TrackedNode& tracked, const Rule& owner, const std::vector<PodPtr>& pods,
              Alarm& alarm) {
  Survey found;
  const std::vector<PodVerdict> verdicts = judgePods(world, tracked, owner, pods, alarm);
  const auto staying =
      std::ranges::partition_point(verdicts, [](const auto& each) { return each.action == PodAction::Evict; });
  for (auto first = verdicts.begin(); first != staying;) {
    const auto last = std::find_if(first, staying, [&](const PodVerdict& each) { return each.tier != first->tier; });
    const bool begun = tierMayBegin(world, tracked, found, {first, last}, alarm);
    for (; first != last; ++first) surveyPod(world, tracked, owner, *first, begun, found, alarm);
  }
  for (const PodVerdict& verdict : std::span(staying, verdicts.end())) {
    if (verdict.occupies) found.staying.push_back(verdict.report());
    found.awaitsPods |= verdict.awaited;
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
  decision.awaitsPods = found.awaitsPods;
  moveTo(decision, *tracked.node, empty ? model::NodeState::Drained : model::NodeState::Incomplete);
}

void goOn(const World& world, const TrackedNode& tracked, Survey& found, const Hold& hold, Decision& decision) {
  const Terminations& terminations = tracked.open->terminations;
  const bool overdue = decision.alarm.passed(deadlineOf(world, tracked, found), world.now.steady);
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
  if (hold || !tracked.open->writes.attempts().empty()) return;
  decision.evictions = std::move(found.due);
  // Or slow refusals could keep one in flight for ever.
  if (!overdue) decision.evictions.insert(decision.evictions.end(), found.retries.begin(), found.retries.end());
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
  if (!hold) hold = drainHold(world, tracked, *decision.rule, true, decision.waits, decision.alarm);
  decision.reason = hold.value_or(Reason{Why::Evicting, "trying again"});
  if (hold) return;
  decision.takesSlot = Line::Drain;
  moveTo(decision, node, model::NodeState::Draining);
}

}  // namespace

Decision decideDrain(const World& world, const TrackedNode& tracked, const Reading& owner,
                     const std::vector<PodPtr>& pods) {
  const model::Node& node = *tracked.node;
  Decision decision{.rule = owner.rule};
  if (node.record->state == model::NodeState::Draining && world.spacing.awaitsSaving(*owner.rule, world.now)) {
    // Once it is empty the node may be deleted, and its record with it.
    decision.reason = {Why::Evicting, "evicting pods"};
    decision.alarm.by(world.spacing.lastStart(owner.rule->id)->steady + owner.rule->policy->drainBuffer);
    return decision;
  }
  Survey found = survey(world, tracked, *owner.rule, pods, decision.alarm);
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
