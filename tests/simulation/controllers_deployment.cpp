#include "controllers.hpp"

namespace draino::sim {
namespace {

std::vector<const ReplicaSet*> setsOf(const Stage& stage, const Deployment& deployment) {
  std::vector<const ReplicaSet*> sets;
  for (const auto& [key, set] : stage.replicaSets.all()) {
    if (set->ownerUid == deployment.uid) sets.push_back(set.get());
  }
  return sets;
}

void scaleSet(Stage& stage, const ReplicaSet& set, int replicas) {
  if (replicas == set.replicas) return;
  stage.replicaSets.change(set, [&](ReplicaSet& scaled) { scaled.replicas = replicas; });
}

int availableIn(const Stage& stage, const Deployment& deployment, const ReplicaSet& set) {
  const auto available = [&](const Pod* pod) { return pod->availableAt(stage.wall(), deployment.minReady); };
  return std::min(set.replicas, static_cast<int>(std::ranges::count_if(activePods(stage, set), available)));
}

/// Null while a deleted Deployment's ReplicaSet still has the name.
const ReplicaSet* currentSet(Stage& stage, const Deployment& deployment) {
  ReplicaSet set{{deployment.ns, deployment.name + '-' + deployment.hash()}, deployment.pattern, 0, deployment.uid};
  const ReplicaSet* known = stage.replicaSets.find(set.key());
  if (known != nullptr) return known->ownerUid == deployment.uid ? known : nullptr;
  set.labels[kHashLabel] = set.pattern.labels[kHashLabel] = deployment.hash();
  return &stage.replicaSets.put(std::move(set));
}

void rollOut(Stage& stage, const Deployment& deployment) {
  const ReplicaSet* current = currentSet(stage, deployment);
  if (current == nullptr) return;
  int oldReplicas = 0;
  int spare = -deployment.replicas + std::max(deployment.maxUnavailable, deployment.mostExtra() == 0 ? 1 : 0);
  for (const ReplicaSet* set : setsOf(stage, deployment)) {
    oldReplicas += set == current ? 0 : set->replicas;
    spare += availableIn(stage, deployment, *set);
  }
  for (const ReplicaSet* old : setsOf(stage, deployment)) {
    if (old == current) continue;
    const int available = availableIn(stage, deployment, *old);
    const int dropped = deployment.recreates ? available : std::clamp(spare, 0, available);
    spare -= dropped;
    if (old->replicas == 0 && !deployment.keepsHistory && activePods(stage, *old).empty()) {
      stage.replicaSets.remove(*old);
    } else {
      scaleSet(stage, *old, available - dropped);
    }
  }
  const int room = deployment.replicas + deployment.mostExtra() - oldReplicas;
  scaleSet(stage, *current, std::min(deployment.replicas, std::max(current->replicas, room)));
}

/// A paused Deployment is only scaled.
void scalePaused(Stage& stage, const Deployment& deployment) {
  const std::vector<const ReplicaSet*> sets = setsOf(stage, deployment);
  if (sets.empty()) return;
  int missing = deployment.replicas;
  for (const ReplicaSet* set : sets) missing -= set->replicas;
  const ReplicaSet* largest = std::ranges::max(sets, {}, &ReplicaSet::replicas);
  scaleSet(stage, *largest, std::max(largest->replicas + missing, 0));
}

}  // namespace

void syncDeployment(Stage& stage, const Deployment& deployment) {
  deployment.paused ? scalePaused(stage, deployment) : rollOut(stage, deployment);
  Deployment::Status status{deployment.generation};
  for (const ReplicaSet* set : setsOf(stage, deployment)) {
    const std::vector<const Pod*> pods = activePods(stage, *set);
    status.replicas += static_cast<int>(pods.size());
    status.available += availableIn(stage, deployment, *set);
    if (set->hash() == deployment.hash()) status.updated += static_cast<int>(pods.size());
  }
  if (status == deployment.status) return;
  stage.deployments.change(deployment, [&](Deployment& observed) { observed.status = status; });
}

}  // namespace draino::sim
