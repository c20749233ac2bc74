#include "pods/remaining_pods.hpp"

#include "pods/availability.hpp"
#include "types/past_turns.hpp"

#include <algorithm>
#include <chrono>
#include <span>

#include "pods/preparation.hpp"
#include "pods/preparations/waits.hpp"
#include "pods/tiers.hpp"

namespace draino::drain {
namespace {

// How long a tier whose pods are all refused still holds up the next. Their budget may be about to open.
constexpr model::Duration kTierPatience = std::chrono::seconds(5);
// Of a pod that arrived during the drain, so that a stranger's pod cannot put off the deadline.
constexpr model::Duration kLongestLateGrace = std::chrono::seconds(30);

bool forceIsDue(const NodeView& view, const policy::Policy& owner, const model::Pod& pod) {
  if (!willBeForced(view, owner, pod)) return false;
  return view.passed(endOfGracePeriod(view, pod) + *owner.forceDeleteAfter);
}

/// Goes through a node's tiers in order.
class TierWalk {
 public:
  TierWalk(const NodeView& view, const BoundPolicy& owner, RemainingPods& found)
      : view_(view), owner_(owner), evictions_(view.progress().evictions), found_(found) {}

  /// Volumes are detached by pods that serve the node. Returns whether the drain must wait for that.
  bool awaitVolumes() {
    const model::Duration timeout = view_.settings().volumeDetachTimeout;
    if (!found_.lingering.empty() || !isUnderway(view_.state()) || timeout == model::Duration::zero()) return false;
    if (!view_.node().ready() || !view_.hasUnusedAttachment()) return false;
    const model::Moment until = view_.progress().awaitsVolumesSince.value_or(view_.now()) + timeout;
    found_.volumesOverdue = view_.passed(until.steady);
    if (!found_.volumesOverdue) found_.volumesUntil = until;
    return !found_.volumesOverdue;
  }

  void add(std::span<const PodVerdict> tier) {
    const bool begun = mayBegin(tier);
    for (const PodVerdict& verdict : tier) add(verdict, begun);
  }

 private:
  /// A tier holds up the next only while it is getting somewhere: the next may be what its budgets wait for.
  bool mayBegin(std::span<const PodVerdict> tier) const {
    if (found_.lingering.empty()) return true;
    if (!kTiers.at(tier.front().tier).servesAs.empty()) return false;
    const auto tried = [&](const PodVerdict& each) { return evictions_.tried(each.pod->uid); };
    if (isDraining(view_.state()) && std::ranges::any_of(tier, tried)) return true;
    if (anyBeingEvicted_) return false;
    const model::WallTime endOfTurn =
        view_.record()->drainStartedAt.value_or(model::WallTime()) + slotTime(view_, owner_);
    if (!found_.awaited.empty() && !view_.passed(endOfTurn)) return false;
    const model::Instant deadline = found_.deadline.value_or(model::Instant());
    return view_.passed(anyTerminating_ ? deadline : std::min(deadline, evictions_.lastProgress() + kTierPatience));
  }

  void add(PodVerdict verdict, bool tierBegun) {
    using Turn = EvictionTracker::Turn;
    const model::Pod& pod = *verdict.pod;
    const bool force = forceIsDue(view_, *owner_.spec, pod);
    if (!tierBegun && !force) return;
    if (!force && (addIfWaiting(verdict) || addIfNotSpared(verdict) || addIfAwaited(verdict))) return;
    const PdbCheck check = view_.pdbCheck(pod);
    const bool needsRequest = force || !pod.deleteBy;
    if (tierBegun) {
      const bool failed = needsRequest && !evictions_.budgetHasOpened(pod.uid, check);
      const std::string problem = failed ? evictions_.problem(pod.uid) : "";
      addLingering(verdict, problem, problem.empty() ? Obstacle() : evictions_.obstacle(pod.uid, check));
    }
    if (!needsRequest) return;
    if (force) verdict.gracePeriod = {};
    Turn turn = evictions_.turn(pod, force, check, view_.now().steady, view_.alarm());
    if (turn == Turn::Ready && evictions_.cameLate(pod.uid)) turn = Turn::Retry;
    found_.anyReady |= turn == Turn::Ready;
    found_.needsSlot |= turn == Turn::Ready && !preparations::goesWithGang(view_, verdict);
    found_.anyToTry |= turn != Turn::Underway;
    (turn == Turn::Retry ? found_.retries : found_.due).push_back(std::move(verdict));
  }

  std::optional<Pending> inOwnersGrace(const PodVerdict& verdict) const {
    const model::Pod& pod = *verdict.pod;
    if (!pod.deleteBy || !verdict.ownersGrace || evictions_.cameLate(pod.uid)) return std::nullopt;
    // Whoever deleted the pod may have given it any time at all.
    const model::WallTime end = *pod.deleteBy - std::max<model::Duration>(pod.deletionGrace - verdict.gracePeriod, {});
    if (view_.passed(end + view_.settings().evictionHeadroom)) return std::nullopt;
    return Pending{"still terminating, until " + model::formatTimestamp(end)};
  }

  /// What its workload can spare is asked only once the pod's time has come.
  bool addIfWaiting(const PodVerdict& verdict) {
    const bool mayWait = verdict.mayFinish() || verdict.isInGang() || (verdict.planned && verdict.planned->goesLast);
    if (!mayWait || evictions_.acceptedAt(verdict.pod->uid)) return false;
    std::optional<Pending> pending = pendingPreparation(view_, verdict);
    if (!pending || pending->wait == Wait::None) return false;
    PodReport& report = found_.lingering.emplace_back(verdict.report());
    report.action = PodAction::Wait;
    report.reason = std::move(pending->reason);
    found_.waiting.push_back(report);
    if (const auto deadline = preparations::deadlineToFinish(view_, verdict))
      found_.finishing.emplace_back(verdict.pod, *deadline);
    found_.anyToTry = true;
    return true;
  }

  /// As if a budget had refused it.
  bool addIfNotSpared(const PodVerdict& verdict) {
    const std::string why = evictions_.acceptedAt(verdict.pod->uid) ? "" : whyWorkloadKeeps(view_, verdict);
    if (why.empty()) return false;
    addLingering(verdict, why, {Obstacle::Kind::Rollout});
    found_.anyToTry = true;
    return true;
  }

  bool addIfAwaited(const PodVerdict& verdict) {
    // The watch may not show yet that the pod is past its preparations.
    if (!verdict.pod->deleteBy && evictions_.acceptedAt(verdict.pod->uid)) return false;
    std::optional<Pending> pending =
        verdict.pod->deleteBy ? inOwnersGrace(verdict) : pendingPreparation(view_, verdict);
    if (!pending) return false;
    PodReport& report = found_.lingering.emplace_back(verdict.report());
    report.reason = std::move(pending->reason);
    report.obstacle = pending->obstacle();
    (pending->failed ? found_.failing : found_.awaited).push_back(report);
    if (pending->failed) found_.deadline = found_.deadline.value_or(model::Instant());
    if (pending->patch) found_.podPatches.push_back(std::move(*pending->patch));
    if (pending->needsRecord) found_.toAsk.push_back(verdict.pod->uid);
    found_.anyToTry |= !verdict.pod->deleteBy;
    return true;
  }

  /// An operator may need minutes of a cordon to hand a database over. So each try of the node is twice as long.
  std::optional<model::Instant> patienceForOperator(const PodVerdict& verdict, model::Duration first) const {
    const model::Pod& pod = *verdict.pod;
    if (!verdict.planned || pod.shape->controllerKind == "ReplicaSet" || !view_.pdbCheck(pod).forever)
      return std::nullopt;
    const model::TurnRecord* turn = turnOfRecord(view_.node().maintenance.turns, *view_.record());
    if (turn == nullptr) return std::nullopt;
    return evictions_.lastProgress() + doubled(first, turn->timesPostponed, verdict.planned->settleTimeout);
  }

  void addLingering(const PodVerdict& verdict, const std::string& problem, Obstacle obstacle) {
    const model::Pod& pod = *verdict.pod;
    PodReport& report = found_.lingering.emplace_back(verdict.report());
    if (!problem.empty()) {
      report.reason = problem;
      report.obstacle = std::move(obstacle);
      found_.failing.push_back(report);
    } else if (pod.deleteBy) {
      report.reason = view_.node().ready() ? "still terminating" : "still terminating, on a node that is not Ready";
      report.obstacle = {Obstacle::Kind::Terminating};
    } else {
      report.reason = "not evicted yet";
    }
    const bool late = evictions_.cameLate(pod.uid);
    const model::Duration grace = verdict.ownersGrace ? owner_.spec->maxGracePeriod : verdict.gracePeriod;
    const model::Duration wait =
        (late ? std::min(grace, kLongestLateGrace) : grace) + view_.settings().evictionHeadroom;
    found_.deadline = std::max(found_.deadline.value_or(model::Instant()), evictions_.lastProgress() + wait);
    if (!problem.empty() && !late)
      found_.deadline = std::max({found_.deadline, patienceFor(view_, verdict), patienceForOperator(verdict, wait)});
    anyTerminating_ |= !late && pod.deleteBy;
    anyBeingEvicted_ |= !late && !pod.deleteBy && problem.empty();
  }

  const NodeView& view_;
  const BoundPolicy& owner_;
  const EvictionTracker& evictions_;
  RemainingPods& found_;
  bool anyBeingEvicted_ = false;
  bool anyTerminating_ = false;
};

}  // namespace

model::Instant endOfGracePeriod(const NodeView& view, const model::Pod& pod) {
  const model::Instant end = view.now().steady + (*pod.deleteBy - view.now().wall);
  const auto accepted = view.hasProgress() ? view.progress().evictions.acceptedAt(pod.uid) : std::nullopt;
  return accepted ? std::max(end, *accepted + pod.deletionGrace) : end;
}

bool willBeForced(const NodeView& view, const policy::Policy& owner, const model::Pod& pod) {
  if (!pod.deleteBy || !view.settings().allowForceDelete || !owner.forceDeleteAfter) return false;
  if (view.node().condition("Ready") == nullptr || view.node().ready()) return false;
  if (!owner.isPlatform() && owner.ns != pod.ns()) return false;
  // With no grace period left to cut, only a finalizer holds the pod.
  return pod.deletionGrace != model::Duration::zero();
}

RemainingPods remainingPods(const NodeView& view, const Claim& owner) {
  RemainingPods found;
  TierWalk walk(view, *owner.policy, found);
  const std::vector<PodVerdict> verdicts = judgePods(view, owner);
  const auto staying =
      std::ranges::partition_point(verdicts, [](const PodVerdict& each) { return each.action == PodAction::Evict; });
  for (auto first = verdicts.begin(); first != staying;) {
    const auto last = std::find_if(first, staying, [&](const PodVerdict& each) { return each.tier != first->tier; });
    if (!kTiers.at(first->tier).servesAs.empty() && walk.awaitVolumes()) return found;
    walk.add({std::exchange(first, last), last});
  }
  if (walk.awaitVolumes()) return found;
  for (const PodVerdict& verdict : std::span(staying, verdicts.end())) {
    if (verdict.occupies) found.staying.push_back(verdict.report());
    found.awaitsPods |= verdict.awaited;
  }
  return found;
}

}  // namespace draino::drain
