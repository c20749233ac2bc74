// Stand-ins for Kubernetes' controllers.
#pragma once

#include <vector>

#include "stage.hpp"

/// Stand-ins for kube-controller-manager. Each call is one pass over one object.
namespace draino::sim {

/// Makes and scales its ReplicaSets, one step of a rollout at a time, and writes its status.
void syncDeployment(Stage& stage, const Deployment& deployment);
/// Releases and adopts pods, drops those that are too many, and returns how many are missing.
int syncReplicaSet(Stage& stage, const ReplicaSet& set);
/// The disruption controller.
void syncBudget(Stage& stage, const Budget& budget);
/// Deletes the ReplicaSets and pods whose owner is gone.
void collectGarbage(Stage& stage);

void deletePod(Stage& stage, const Pod& pod, Duration gracePeriod);
/// Its pods that are not terminating.
std::vector<const Pod*> activePods(const Stage& stage, const ReplicaSet& set);

}  // namespace draino::sim
