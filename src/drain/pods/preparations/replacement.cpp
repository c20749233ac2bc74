#include "pods/preparations/replacement.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <tuple>

#include "types/pod_kinds.hpp"

namespace draino::drain::preparations {
namespace {

bool isLive(const PodPtr& pod) {
  return !pod->deleteBy && !pod->finished();
}

/// Empty if it is available.
std::string_view shortcomingOf(const NodeView& view, const model::Pod& pod, const model::Pod& detached,
                               model::Duration minReady) {
  if (pod.node.empty()) return pod.parked ? "fits on no node" : "is not scheduled yet";
  const bool cameSince = pod.createdAt >= std::chrono::floor<std::chrono::seconds>(detached.shape->detachment->since);
  if (pod.node == detached.node && view.node().isLeavingService() && toleratesCordon(pod) && cameSince) {
    return "tolerates the cordon, and is on the same node";
  }
  if (!pod.ready) return pod.phase == model::PodPhase::Pending ? "has not started" : "is not Ready";
  if (minReady == model::Duration::zero()) return {};
  // Kubernetes stores the time in whole seconds.
  const model::WallTime available = pod.readySince + minReady + std::chrono::seconds(1);
  return view.passed(available) ? "" : "has not been Ready for minReadySeconds";
}

}  // namespace

std::int64_t replicasOf(const NodeView& view, const model::Pod& detached) {
  if (const auto& deployment = view.deploymentOf(detached).deployment) return deployment->replicas;
  const std::string key = workloadKey(detached);
  const WorkloadHealth& health = view.healthOf(key);
  const bool inDoubt = health.accessTo(key) == Access::Stale ||
                       view.deployments(detached.ns()).accessTo(SurgeKind::Deployments) == Access::Stale;
  return std::max<std::int64_t>(health.of(key).wanted, inDoubt ? 1 : 0);
}

std::string whyNotReplaced(const NodeView& view, const model::Pod& detached) {
  const Deployments::Entry& entry = view.deploymentOf(detached);
  view.deployments(detached.ns()).addWork(entry.attached.size() + entry.detached.size());
  const std::int64_t replicas = replicasOf(view, detached);
  const model::Duration minReady = entry.deployment ? entry.deployment->minReady : model::Duration();
  std::ptrdiff_t live = 0;
  std::ptrdiff_t available = 0;
  std::optional<std::tuple<model::WallTime, std::string_view, std::string_view>> newestLacking;
  std::vector<model::WallTime> availableCreated;
  for (const PodPtr& pod : entry.attached) {
    // One whose note was erased is no replica: nothing would replace it.
    if (!isLive(pod) || pod->shape->controllerKind != "ReplicaSet") continue;
    ++live;
    if (const std::string_view lack = shortcomingOf(view, *pod, detached, minReady); lack.empty()) {
      ++available;
      availableCreated.push_back(pod->createdAt);
    } else {
      newestLacking = std::max(newestLacking, {{pod->createdAt, pod->name, lack}});
    }
  }
  if (available >= replicas) return {};
  if (live < replicas) return "its ReplicaSet has made no replacement; its events say why";
  const auto& [createdAt, name, lack] = newestLacking.value();
  // The replacement of an earlier surge must not pass for this one's.
  model::WallTime since = model::WallTime::max();
  for (const PodPtr& pod : entry.detached) {
    if (isLive(pod))
      since = std::min<model::WallTime>(since, std::chrono::floor<std::chrono::seconds>(pod->shape->detachment->since));
  }
  const auto newer = std::ranges::count_if(
      availableCreated, [since, at = createdAt](model::WallTime each) { return each > at && each >= since; });
  if (newer >= std::ranges::count_if(entry.detached, isLive)) return {};
  return fmt::format("its replacement {} {}", name, lack);
}

}  // namespace draino::drain::preparations
