#include "pods/availability.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <climits>

#include "types/pod_kinds.hpp"

#include "pods/groups.hpp"

namespace draino::drain {
namespace {

// Where no watch tells how many pods a controller wants, it has this long after one has gone to make another.
constexpr model::Duration kTimeToMakePod = std::chrono::seconds(10);

/// How many ready pods the workload had before this service took some, as long as they may still be replaced.
int readyBeforeEvictions(const NodeView& view, const PodVerdict& verdict, const std::string& key) {
  const EvictedPods::OfWorkload& evicted = view.evictedOf(key);
  const bool recent = evicted.readyBefore > 0 && !view.passed(evicted.lastEvictedAt + verdict.planned->settleTimeout);
  int before = recent ? evicted.readyBefore : 0;
  for (const auto& [turn, goal] : view.goalsFor(key)) before = std::max(before, goal);
  return before;
}

bool mayYetMakePod(const NodeView& view, const EvictedPods::OfWorkload& evicted) {
  return !evicted.leaving.empty() || (evicted.lastGoneAt && !view.passed(*evicted.lastGoneAt + kTimeToMakePod));
}

/// The replacement of a pod that is pinned here waits for this very drain.
bool waitsOnlyForThisNode(const NodeView& view, const model::Pod& pod) {
  const std::string key = workloadKey(pod);
  const EvictedPods::OfWorkload& evicted = view.evictedOf(key);
  return isPinned(view, pod) && (evicted.readyBefore > 0 ? evicted.node == pod.node : view.goalsFor(key).size() <= 1);
}

/// The drain was let start without room for the pod, and whatever made that safe no longer holds.
bool hasNowhereToGo(const NodeView& view, const PodVerdict& verdict) {
  if (verdict.planned->capacityCheck != policy::CapacityCheck::Prefer || !isUnderway(view.state()) ||
      !view.node().ready() || !view.hasProgress() || !view.progress().placement)
    return false;
  return std::ranges::any_of(view.progress().placement->pods, [&](const capacity::PodPlacement& placed) {
    return placed.verdict == capacity::Verdict::No && placed.pod->uid == verdict.pod->uid;
  });
}

}  // namespace

bool keepsWorkloadUp(const PodVerdict& verdict) {
  const model::Pod& pod = *verdict.pod;
  const std::string& kind = pod.shape->controllerKind;
  return verdict.planned && !verdict.planned->ignored && verdict.occupies && pod.ready && !pod.deleteBy &&
         !kind.empty() && kind != "Job" && !verdict.isInGang();
}

Availability availabilityOf(const NodeView& view, const PodVerdict& verdict) {
  const model::Pod& pod = *verdict.pod;
  const std::string key = workloadKey(pod);
  const WorkloadHealth& health = view.healthOf(key);
  const WorkloadCounts counts = health.of(key);
  const EvictedPods::OfWorkload& evicted = view.evictedOf(key);

  Availability found{.ready = counts.ready};
  for (const auto& [uid, until] : evicted.unseen) {
    if (uid != pod.uid && !(until && view.passed(*until))) --found.ready;
  }
  const int before = std::max(readyBeforeEvictions(view, verdict, key), found.ready < counts.ready ? counts.ready : 0);
  found.wanted = static_cast<int>(std::clamp<std::int64_t>(counts.wanted, counts.live, INT_MAX / 2));
  const bool sizeIsKnown = health.accessTo(key) == Access::Current && counts.wanted > 0;
  if (!sizeIsKnown && mayYetMakePod(view, evicted)) found.wanted = std::max(found.wanted, before);

  if (!model::deploymentOf(pod).empty()) {
    const Deployments::Entry& entry = view.deploymentOf(pod);
    const Access access = view.deployments(pod.ns()).accessTo(SurgeKind::Deployments);
    // Each is about to go, in return for a pod that is counted too.
    const auto isServing = [](const PodPtr& other) { return other->ready && !other->deleteBy; };
    found.ready -= static_cast<int>(std::ranges::count_if(entry.detached, isServing));
    if (entry.deployment) found.wanted = entry.deployment->replicas;
    if (entry.deployment || access == Access::Stale)
      found.mostMissing = entry.deployment ? entry.deployment->maxUnavailable : 0;
    if (access != Access::Current) found.mostMissing = std::min(found.mostMissing, 1);
  }
  found.expected = std::max(found.ready, std::min(before, found.wanted));
  return found;
}

std::string whyNotSpared(const NodeView& view, const PodVerdict& verdict) {
  const model::Pod& pod = *verdict.pod;
  if (verdict.isInGang() && !verdict.planned->ignored && !view.drainsForFault()) {
    const Gang* gang = view.gangs().of(pod);
    return gang == nullptr ? "" : whyServiceKeeps(view, *gang);
  }
  if (!keepsWorkloadUp(verdict) || model::isDetached(pod)) return {};
  const Availability workload = availabilityOf(view, verdict);
  const int mostMissing = std::max(workload.mostMissing, 1);
  if (workload.ready <= workload.wanted - mostMissing && view.pdbCheck(pod).names.empty()) {
    const std::string name = model::printable(workloadName(pod));
    return mostMissing == 1
               ? fmt::format("the pods of {} go one at a time, and another is not Ready", name)
               : fmt::format("{} has no more ready pods than its maxUnavailable of {} asks for", name, mostMissing);
  }
  if (workload.ready > 1) return {};
  if (workload.awaitsReplacement() && !waitsOnlyForThisNode(view, pod))
    return "it is the last ready pod of its workload, until an evicted one is replaced";
  return hasNowhereToGo(view, verdict) ? "it is the last ready pod of its workload, and fits on no other node" : "";
}

bool onlyAwaitsReplacement(const NodeView& view, const PodVerdict& verdict) {
  return keepsWorkloadUp(verdict) && !model::isDetached(*verdict.pod) &&
         availabilityOf(view, verdict).awaitsReplacement();
}

std::optional<model::Instant> patienceFor(const NodeView& view, const PodVerdict& verdict) {
  if (verdict.isInGang() && !whyNotSpared(view, verdict).empty())
    return view.progress().evictions.lastProgress() + verdict.planned->settleTimeout;
  if (!keepsWorkloadUp(verdict) || model::isDetached(*verdict.pod)) return std::nullopt;
  const EvictedPods::OfWorkload& evicted = view.evictedOf(workloadKey(*verdict.pod));
  if (onlyAwaitsReplacement(view, verdict)) {
    return std::max(evicted.lastEvictedAt, view.progress().evictions.lastProgress()) + verdict.planned->settleTimeout;
  }
  // A budget's controller is behind the pods.
  return evicted.replacedAt ? std::optional(*evicted.replacedAt + view.settings().evictionHeadroom) : std::nullopt;
}

bool isPinned(const NodeView& view, const model::Pod& pod) {
  const std::optional<capacity::Shortfall>& pin = view.pinOf(pod);
  return pin && pin->cause == capacity::Shortfall::Cause::Pinned;
}

}  // namespace draino::drain
