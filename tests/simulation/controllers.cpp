#include "controllers.hpp"

#include <tuple>

namespace draino::sim {
namespace {

template <class T>
const T* withUid(const Store<T>& store, const std::string& uid) {
  const auto found = std::ranges::find(store.all(), uid, [](const auto& entry) { return entry.second->uid; });
  return found == store.all().end() ? nullptr : found->second.get();
}

void claimPods(Stage& stage, const ReplicaSet& set) {
  std::vector<const Pod*> changing;
  for (const auto& [key, pod] : stage.pods.all()) {
    if (pod->workload != set.pattern.workload || pod->deleteBy) continue;
    const bool selected = valueOf(pod->labels, kHashLabel) == set.hash();
    if (selected ? pod->owner.kind.empty() : pod->owner.uid == set.uid) changing.push_back(pod.get());
  }
  for (const Pod* pod : changing) {
    const bool adopts = pod->owner.kind.empty();
    stage.note(adopts ? "pod adopted" : "pod released", pod->key());
    stage.pods.change(*pod, [&](Pod& claimed) { claimed.owner = adopts ? set.asOwner() : Owner{}; });
  }
}

/// The UID and the replicas of what a pod's controller is scaled by. Empty if it is gone.
std::optional<std::pair<std::string, int>> scaleOf(const Stage& stage, const Pod& pod) {
  const ReplicaSet* set = withUid(stage.replicaSets, pod.owner.uid);
  if (const Deployment* deployment = withUid(stage.deployments, set == nullptr ? pod.owner.uid : set->ownerUid)) {
    return std::pair(deployment->uid, deployment->replicas);
  }
  return set == nullptr ? std::nullopt : std::optional(std::pair(set->uid, set->replicas));
}

}  // namespace

void deletePod(Stage& stage, const Pod& pod, Duration gracePeriod) {
  if (gracePeriod == 0s) return stage.pods.remove(pod);
  if (pod.deleteBy) return;
  stage.pods.change(pod, [&](Pod& leaving) {
    leaving.deleteBy = stage.wall() + gracePeriod;
    leaving.deletionGrace = gracePeriod;
  });
}

std::vector<const Pod*> activePods(const Stage& stage, const ReplicaSet& set) {
  std::vector<const Pod*> pods;
  for (const auto& [key, pod] : stage.pods.all()) {
    if (pod->owner.uid == set.uid && !pod->deleteBy) pods.push_back(pod.get());
  }
  return pods;
}

int syncReplicaSet(Stage& stage, const ReplicaSet& set) {
  claimPods(stage, set);
  std::vector<const Pod*> pods = activePods(stage, set);
  const int missing = set.replicas - static_cast<int>(pods.size());
  if (missing >= 0) return missing;
  std::map<std::string, int> sharing;
  for (const Pod* pod : pods) ++sharing[pod->node];
  // Kubernetes drops the unbound first, then the pending, the unready, the crowded, the newly ready and the young.
  std::ranges::stable_sort(pods, {}, [&](const Pod* pod) {
    return std::tuple(!pod->node.empty(), pod->running, pod->ready(), -sharing[pod->node],
                      -pod->readySince.value_or(WallTime()).time_since_epoch(), -pod->createdAt.time_since_epoch());
  });
  for (const Pod* pod : std::span(pods).first(static_cast<std::size_t>(-missing))) {
    stage.note("extra pod dropped", pod->key());
    deletePod(stage, *pod, pod->node.empty() ? 0s : pod->gracePeriod);
  }
  return 0;
}

void syncBudget(Stage& stage, const Budget& budget) {
  Budget::Status status;
  std::map<std::string, int> scales;
  bool failed = false;
  for (const auto& [key, pod] : stage.pods.all()) {
    if (pod->workload != budget.name) continue;
    ++status.expected;
    status.healthy += pod->ready() && !pod->deleteBy ? 1 : 0;
    if (!budget.maxUnavailable || pod->owner.kind.empty()) continue;
    const auto scale = scaleOf(stage, *pod);
    failed |= !scale;
    if (scale) scales.insert(*scale);
  }
  status.desired = std::max(budget.minAvailable, 0);
  if (budget.maxUnavailable) {
    status.expected = 0;
    for (const auto& [uid, replicas] : scales) status.expected += replicas;
    status.desired = std::max(status.expected - *budget.maxUnavailable, 0);
  }
  if (failed) status = budget.status;
  status.allowed = failed || status.expected == 0 ? 0 : std::max(status.healthy - status.desired, 0);
  if (status != budget.status) stage.budgets.change(budget, [&](Budget& updated) { updated.status = status; });
}

void collectGarbage(Stage& stage) {
  std::vector<const Pod*> garbage;
  for (const auto& [key, pod] : stage.pods.all()) {
    const bool collected = pod->owner.kind == "ReplicaSet" || pod->owner.kind == "Deployment";
    if (collected && !pod->deleteBy && !scaleOf(stage, *pod)) garbage.push_back(pod.get());
  }
  for (const Pod* pod : garbage) {
    stage.note(pod->detachment ? "detached pod collected" : "pod collected", pod->key());
    deletePod(stage, *pod, pod->node.empty() ? 0s : pod->gracePeriod);
  }
  for (const auto& [key, set] : Objects<ReplicaSet>(stage.replicaSets.all())) {
    if (!set->ownerUid.empty() && withUid(stage.deployments, set->ownerUid) == nullptr) stage.replicaSets.remove(*set);
  }
}

}  // namespace draino::sim
