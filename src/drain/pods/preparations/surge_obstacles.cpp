#include "pods/preparations/surge_obstacles.hpp"

#include "pods/availability.hpp"

namespace draino::drain::preparations {
namespace {

constexpr const char* kNoDeployment = "it is not a Deployment's pod";

std::string obstacleOfDeployment(const NodeView& view, const model::Pod& pod) {
  const Deployments& deployments = view.deployments(pod.ns());
  if (deployments.accessTo(SurgeKind::Deployments) == Access::Stale) return {};
  const std::optional<model::Deployment>& deployment = view.deploymentOf(pod).deployment;
  if (!deployment) return kNoDeployment;
  if (deployment->replicas == 0) return "its Deployment is scaled to 0";
  if (deployment->recreates) return "its Deployment's strategy is Recreate";
  if (deployment->maxSurge == 0) return "its Deployment's maxSurge is 0";
  if (model::isDetached(pod)) return {};
  const std::string* hash = pod.labels->find(model::names::kPodTemplateHash);
  // The Deployment is its owner, but no surge made it so.
  if (hash == nullptr || pod.shape->controllerKind != "ReplicaSet") return "it has no ReplicaSet";
  return deployments.anyServiceSelects(pod.ns(), *hash) ? "a Service selects it by pod-template-hash" : "";
}

/// What would keep the replacement from starting for as long as the pod runs.
std::string obstacleToReplacement(const NodeView& view, const model::Pod& pod) {
  if (isPinned(view, pod)) return "no other node can run it";
  if (const std::optional<capacity::Rule> rule = view.ruleAgainstSurge(pod)) {
    if (rule == capacity::Rule::HostPorts) return "its host port is taken on every other node";
    return rule == capacity::Rule::Spread ? "one more pod would not keep to its topology spread"
                                          : "its required anti-affinity leaves no node for one more pod";
  }
  const std::optional<QuotaLack> lack = view.lackOfQuota(pod);
  return lack && !lack->mayPass ? model::printable(lack->text) : "";
}

}  // namespace

std::string surgeObstacle(const NodeView& view, const model::Pod& pod) {
  if (model::deploymentOf(pod).empty()) return kNoDeployment;
  if (view.deployments(pod.ns()).access() == Access::Forbidden)
    return "the service may not list and watch Deployments and Services";
  if (const std::optional<std::string> volume = view.singleNodeVolumeOf(pod))
    return "only one node can mount " + model::printable(*volume);
  if (view.pdbCheck(pod).byHash) return "a PodDisruptionBudget selects it by pod-template-hash";
  if (std::string obstacle = obstacleOfDeployment(view, pod); !obstacle.empty()) return obstacle;
  // There is nothing to keep up.
  if (!view.node().ready()) return "its node is not Ready";
  if (!pod.ready) return "it is not Ready";
  const std::string& refusal = view.podWrites().of(pod).surgeRefusal;
  return refusal.empty() ? obstacleToReplacement(view, pod) : refusal;
}

}  // namespace draino::drain::preparations
