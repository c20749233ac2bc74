#include "pods/remaining_pods.hpp"

#include <algorithm>
#include <chrono>
#include <span>

#include "pods/tiers.hpp"

namespace draino::drain {
namespace {

// How long a tier whose pods are all refused still holds up the next. Their budget may be about to open.
constexpr model::Duration kTierPatience = std::chrono::seconds(5);
// Of a pod that arrived during the drain, so that a stranger's pod cannot put off the deadline.
constexpr model::Duration kLongestLateGrace = std::chrono::seconds(30);

bool forceIsDue(const NodeView& view, const policy::Policy& owner, const model::Pod& pod) {
  if (!pod.deleteBy || !view.settings().allowForceDelete || !owner.forceDeleteAfter) return false;
  if (view.node().condition("Ready") == nullptr || view.node().ready()) return false;
  if (!owner.isPlatform() && owner.ns != pod.ns()) return false;
  // With no grace period left to cut, only a finalizer holds the pod.
  if (pod.deletionGrace == model::Duration::zero()) return false;
  model::Instant graceEnds = view.now().steady + (*pod.deleteBy - view.now().wall);
  if (const auto accepted = view.progress().evictions.acceptedAt(pod.uid)) {
    graceEnds = std::max(graceEnds, *accepted + pod.deletionGrace);
  }
  return view.passed(graceEnds + *owner.forceDeleteAfter);
}

/// Goes through a node's tiers in order.
class TierWalk {
 public:
  TierWalk(const NodeView& view, const BoundPolicy& owner, RemainingPods& found)
      : view_(view), owner_(owner), evictions_(view.progress().evictions), found_(found) {}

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
    if (view_.state() == model::NodeState::Draining && std::ranges::any_of(tier, tried)) return true;
    if (anyBeingEvicted_) return false;
    return view_.passed(anyTerminating_ ? found_.deadline
                                        : std::min(found_.deadline, evictions_.lastProgress() + kTierPatience));
  }

  void add(PodVerdict verdict, bool tierBegun) {
    using Turn = EvictionTracker::Turn;
    const model::Pod& pod = *verdict.pod;
    const bool force = forceIsDue(view_, *owner_.spec, pod);
    if (!tierBegun && !force) return;
    const PdbCheck check = view_.pdbCheck(pod);
    const bool needsRequest = force || !pod.deleteBy;
    if (tierBegun) {
      const bool failed = needsRequest && !evictions_.budgetHasOpened(pod.uid, check);
      addLingering(verdict, failed ? evictions_.problem(pod.uid) : "");
    }
    if (!needsRequest) return;
    if (force) verdict.gracePeriod = {};
    Turn turn = evictions_.turn(pod, force, check, view_.now().steady, view_.alarm());
    if (turn == Turn::Ready && evictions_.cameLate(pod.uid)) turn = Turn::Retry;
    found_.anyReady |= turn == Turn::Ready;
    found_.anyToTry |= turn != Turn::Underway;
    (turn == Turn::Retry ? found_.retries : found_.due).push_back(std::move(verdict));
  }

  void addLingering(const PodVerdict& verdict, const std::string& problem) {
    const model::Pod& pod = *verdict.pod;
    PodReport& report = found_.lingering.emplace_back(verdict.report());
    if (!problem.empty()) {
      report.reason = problem;
      found_.failing.push_back(report);
    } else if (pod.deleteBy) {
      report.reason = view_.node().ready() ? "still terminating" : "still terminating, on a node that is not Ready";
    } else {
      report.reason = "not evicted yet";
    }
    const bool late = evictions_.cameLate(pod.uid);
    const model::Duration grace = verdict.gracePeriod;
    const model::Duration wait =
        (late ? std::min(grace, kLongestLateGrace) : grace) + view_.settings().evictionHeadroom;
    found_.deadline = std::max(found_.deadline, evictions_.lastProgress() + wait);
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

RemainingPods remainingPods(const NodeView& view, const BoundPolicy& owner) {
  RemainingPods found;
  TierWalk walk(view, owner, found);
  const std::vector<PodVerdict> verdicts = judgePods(view, owner);
  const auto staying =
      std::ranges::partition_point(verdicts, [](const PodVerdict& each) { return each.action == PodAction::Evict; });
  for (auto first = verdicts.begin(); first != staying;) {
    const auto last = std::find_if(first, staying, [&](const PodVerdict& each) { return each.tier != first->tier; });
    walk.add({std::exchange(first, last), last});
  }
  for (const PodVerdict& verdict : std::span(staying, verdicts.end())) {
    if (verdict.occupies) found.staying.push_back(verdict.report());
    found.awaitsPods |= verdict.awaited;
  }
  return found;
}

}  // namespace draino::drain
