#include "pods/preparations/surge.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>

#include "draino/model/names.hpp"
#include "draino/model/text.hpp"
#include "pods/availability.hpp"
#include "pods/filters.hpp"
#include "pods/preparations/replacement.hpp"

namespace draino::drain::preparations {
namespace {

// Between the tries of a surge that no drain paces.
constexpr model::Duration kFirstSurgeRetry = std::chrono::minutes(1);
constexpr model::Duration kLongestSurgeRetry = std::chrono::minutes(30);
constexpr model::Duration kTimeToList = std::chrono::minutes(1);

constexpr const char* kReplacementFirst = "surge: its replacement starts first";
constexpr const char* kNotCurrent = "surge: waits until Deployments and Services can be read";

bool asksToSurge(const NodeView& view, const PodVerdict& verdict) {
  if (verdict.workload.surge.value_or(false)) return true;
  if (verdict.workload.surgeOnCordon.value_or(false) && view.node().isLeavingService() &&
      view.pdbCheck(*verdict.pod).forever)
    return true;
  return !verdict.workload.surge && view.settings().allowPodPatch && needsSurge(view, verdict);
}

/// A surge that never ends would keep the pod as a protection does.
bool isPastProtectionLimit(const NodeView& view, const PodVerdict& verdict) {
  const std::optional<model::Moment> end = verdict.purpose == Purpose::Drain ? endOfProtections(view) : std::nullopt;
  return end && view.passed(end->steady + view.settings().surgeTimeout);
}

/// What may never end must not hold up a drain for ever.
bool hasWaitedTooLong(const NodeView& view, const PodVerdict& verdict) {
  const model::Record* record = verdict.purpose == Purpose::Drain ? view.record() : nullptr;
  return record != nullptr && record->drainStartedAt &&
         view.passed(*record->drainStartedAt + view.settings().surgeTimeout);
}

/// A new leader may act before its lists have come, and that alone must not block an old drain.
bool hasHadTimeToList(const NodeView& view) {
  return view.hasProgress() && view.passed(view.progress().evictions.lastProgress() + kTimeToList);
}

std::string obstacleToBegin(const NodeView& view, const PodVerdict& verdict) {
  const model::Pod& pod = *verdict.pod;
  if (!view.settings().allowPodPatch) return "the service runs without --allow-pod-patch";
  if (std::string obstacle = surgeObstacle(view, pod); !obstacle.empty()) return obstacle;
  return isPastProtectionLimit(view, verdict) ? "the drain is past --protection-limit" : "";
}

/// Empty if the last surge of the pod did not time out, or may be tried again.
std::string standingTimeout(const NodeView& view, const PodVerdict& verdict) {
  const std::optional<PodWrites::Timeout>& timeout = view.podWrites().of(*verdict.pod).timeout;
  if (!timeout) return {};
  const bool stands =
      verdict.purpose == Purpose::Drain
          ? timeout->round == roundOf(view)
          : !view.passed(timeout->at + doubled(kFirstSurgeRetry, timeout->count - 1, kLongestSurgeRetry));
  return stands ? timeout->cause : "";
}

std::optional<Pending> awaitReplacement(const NodeView& view, const PodVerdict& verdict) {
  const model::Pod& pod = *verdict.pod;
  if (const std::optional<SurgeEnd> end = endOfSurge(view, verdict)) {
    // Another installation's pod is not attached again by this one.
    const bool stuck = end->timedOut || pod.shape->detachment->installation != view.settings().leaseName();
    return Pending{.reason = end->cause, .failed = stuck};
  }
  if (view.deployments(pod.ns()).accessTo(SurgeKind::Deployments) == Access::Stale) return Pending{kNotCurrent};
  const std::string lack = whyNotReplaced(view, pod);
  return lack.empty() ? std::nullopt : std::optional(Pending{"surge: " + lack});
}

/// Whether the next replacement has a node can be told only once the last is placed.
int mostSurges(const model::Pod& pod, const model::Deployment& deployment) {
  return pod.shape->constraints.keepsPodsApart() ? std::min(deployment.maxSurge, 1) : deployment.maxSurge;
}

Pending beginSurge(const NodeView& view, const PodVerdict& verdict) {
  const model::Pod& pod = *verdict.pod;
  if (std::string cause = standingTimeout(view, verdict); !cause.empty())
    return {.reason = std::move(cause), .failed = true};
  if (view.deployments(pod.ns()).access() == Access::Stale)
    return {.reason = kNotCurrent, .failed = hasWaitedTooLong(view, verdict) && hasHadTimeToList(view)};
  const Deployments::Entry& entry = view.deploymentOf(pod);
  const model::Deployment& deployment = *entry.deployment;
  // One that has stalled keeps its old ReplicaSet, which replaces the pod as usual.
  if (deployment.rollingOut && !view.passed(entry.rollingSince + view.settings().surgeTimeout) &&
      !hasWaitedTooLong(view, verdict)) {
    return {"surge: waits for the rollout of its Deployment to end"};
  }
  if (view.lackOfQuota(pod)) {
    return {.reason = "surge: waits until the pods that are being moved have left room in the quota",
            .failed = hasWaitedTooLong(view, verdict)};
  }
  if (!hasRoomToSurge(view, pod)) {
    // This installation's own surges end by themselves.
    const auto isOwn = [&](const PodPtr& other) {
      return other->shape->detachment->installation == view.settings().leaseName();
    };
    const std::vector<PodPtr>& detached = entry.detached;
    return {.reason = fmt::format("surge: waits its turn, as its Deployment's pods surge {} at a time",
                                  mostSurges(pod, deployment)),
            .failed = !detached.empty() && std::ranges::none_of(detached, isOwn) && hasWaitedTooLong(view, verdict)};
  }
  const model::Detachment detachment{view.settings().leaseName(), *pod.labels->find(model::names::kPodTemplateHash),
                                     pod.shape->controllerName, pod.shape->controllerUid, view.now().wall};
  return {kReplacementFirst, model::PodPatch{model::PodPatch::Kind::Detach, verdict.pod, detachment, deployment.uid}};
}

}  // namespace

std::optional<Pending> surge(const NodeView& view, const PodVerdict& verdict) {
  const model::Pod& pod = *verdict.pod;
  const auto unsettled = view.podWrites().unsettled(pod, view.now().steady, view.alarm());
  if (!model::isDetached(pod)) {
    if (willSurge(view, verdict)) return beginSurge(view, verdict);
    // The budget's watch may show what the patch did before the pod's does.
    const bool beingDetached = unsettled == model::PodPatch::Kind::Detach && pod.ready;
    return beingDetached ? std::optional(Pending{kReplacementFirst}) : std::nullopt;
  }
  // A node may be not Ready for a moment, while its pod serves.
  if (!pod.ready || isPastProtectionLimit(view, verdict)) return std::nullopt;
  // Once the pod is back, its ReplicaSet may drop the replacement.
  if (unsettled == model::PodPatch::Kind::Attach) {
    const std::string cause = standingTimeout(view, verdict);
    return Pending{.reason = cause.empty() ? "surge: it is being attached again" : cause, .failed = !cause.empty()};
  }
  return awaitReplacement(view, verdict);
}

std::string whyNoSurge(const NodeView& view, const PodVerdict& verdict) {
  if (model::isDetached(*verdict.pod) || !asksToSurge(view, verdict)) return {};
  const std::string obstacle = obstacleToBegin(view, verdict);
  return obstacle.empty() ? "" : "no surge: " + obstacle;
}

bool needsSurge(const NodeView& view, const PodVerdict& verdict) {
  const model::Pod& pod = *verdict.pod;
  if (!keepsWorkloadUp(verdict) || model::deploymentOf(pod).empty()) return false;
  const Availability workload = availabilityOf(view, verdict);
  const PdbCheck check = view.pdbCheck(pod);
  if (check.names.empty() ? workload.mostMissing == 0 : check.forever) return true;
  // The budget counts the replacement of another pod, for which that one is waiting.
  if (std::ranges::any_of(view.deploymentOf(pod).detached, [](const PodPtr& other) { return !other->deleteBy; }))
    return true;
  if (workload.awaitsReplacement()) return false;
  if (workload.ready <= 1 || check.names.empty()) return workload.ready <= 1 || workload.spare() <= 0;
  // A budget that is only behind the pods is about to open.
  return !check.allows && !check.lacksPods && workload.ready < workload.wanted;
}

bool willSurge(const NodeView& view, const PodVerdict& verdict) {
  if (model::isDetached(*verdict.pod)) return view.settings().allowPodPatch;
  return asksToSurge(view, verdict) && obstacleToBegin(view, verdict).empty();
}

bool surgesPastBudget(const NodeView& view, const PodVerdict& verdict, const PdbCheck& check) {
  // A surge opens one budget, but Kubernetes evicts no pod that is under two.
  return check.names.size() < 2 && !check.lacksPods && willSurge(view, verdict);
}

std::optional<SurgeEnd> endOfSurge(const NodeView& view, const PodVerdict& verdict) {
  const model::Pod& pod = *verdict.pod;
  // Whatever else has become of its Deployment, the replacement is on its way.
  if (replicasOf(view, pod) == 0) return SurgeEnd{"no surge: its Deployment is gone, or scaled to 0"};
  const Deployments& deployments = view.deployments(pod.ns());
  const model::Duration timeout = view.settings().surgeTimeout;
  const model::Instant due = deployments.detachedSince(pod).steady + timeout;
  if (!view.passed(due)) return std::nullopt;
  std::string lack = deployments.accessTo(SurgeKind::Deployments) == Access::Stale ? "Deployments cannot be read"
                                                                                   : whyNotReplaced(view, pod);
  if (lack.empty()) {
    if (!view.passed(due + verdict.workload.handshake.value_or(model::Duration::zero()))) return std::nullopt;
    lack = "its replacement was available, but it could not be evicted";
  }
  return SurgeEnd{
      fmt::format("surge: given up after {} (--surge-timeout), as {}", model::formatDuration(timeout), lack), true};
}

std::string roundOf(const NodeView& view) {
  const model::Record* record = view.record();
  if (record == nullptr || !record->drainStartedAt) return {};
  const int round = record->timesBlocked - (record->state == model::NodeState::Blocked ? 1 : 0);
  return fmt::format("{} {}", record->drainStartedAt->time_since_epoch().count(), round);
}

bool hasRoomToSurge(const NodeView& view, const model::Pod& pod) {
  const Deployments::Entry& entry = view.deploymentOf(pod);
  const model::Moment now = view.now();
  view.deployments(pod.ns()).addWork(entry.detached.size());
  // A finalizer must not keep one counting for ever.
  const auto counts = [&](const PodPtr& other) { return !other->deleteBy || !view.passed(*other->deleteBy); };
  const std::size_t surging = static_cast<std::size_t>(std::ranges::count_if(entry.detached, counts)) +
                              view.podWrites().othersDetaching(pod, now.steady, view.alarm());
  return surging < static_cast<std::size_t>(mostSurges(pod, *entry.deployment));
}

}  // namespace draino::drain::preparations
