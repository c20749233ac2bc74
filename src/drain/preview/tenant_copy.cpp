#include "preview/tenant_copy.hpp"

#include <fmt/format.h>
#include <map>
#include <set>

#include "types/pod_kinds.hpp"

namespace draino::drain {
namespace {

/// Others' work on it is left out, and so is the cordon that they hold.
model::Node copyOfNode(const model::Node& source, const std::string& ns) {
  model::Node node = source;
  std::erase_if(node.maintenance.turns, [&](const model::TurnRecord& turn) { return tenantOf(turn.policy) != ns; });
  if (node.maintenance.request && node.maintenance.request->ns != ns) node.maintenance.request.reset();
  if (node.record && tenantOf(node.record->policy) != ns) {
    node.unschedulable &= !node.record->ownCordon;
    node.record.reset();
  }
  return node;
}

model::Pod copyOfPod(const ClusterState& cluster, const model::Pod& source) {
  model::Pod pod = source;
  if (source.shape->constraints == model::Constraints()) return pod;
  model::PodShape shape = *source.shape;
  shape.constraints = {};
  if (const auto& pin = cluster.pinOf(source); pin && pin->cause == capacity::Shortfall::Cause::Pinned) {
    const model::Requirement name{"metadata.name", model::Requirement::Operator::In, {source.node}};
    shape.constraints.nodeAffinity = {{{.names = {name}}}};
  }
  pod.shape = model::Shared(std::move(shape));
  return pod;
}

void copyWorkloads(const ClusterState& cluster, const std::string& ns, TenantCopy& copy) {
  std::set<std::string> budgets;
  std::set<std::string> deployments;
  for (const model::Pod& pod : copy.pods) {
    for (const std::string& name : cluster.pdbs().check(pod).names) {
      if (budgets.insert(name).second) copy.budgets.push_back(*cluster.pdbs().find(ns, name));
    }
    const std::string key = deploymentKey(pod);
    const std::optional<model::Deployment>& deployment = cluster.deployments().of(key).deployment;
    if (deployment && deployments.insert(key).second) copy.deployments.push_back(*deployment);
  }
}

model::Handover handoverOf(const ServiceState& service, const std::string& ns) {
  model::Handover handover;
  for (const auto& policy : service.cluster.policies().of(ns)) {
    if (const auto last = service.drainStarts.lastStart(policy->id)) handover.lastDrainStarts[policy->id] = last->wall;
    const std::string key = startKey(policy->id, rollWork(*policy->spec));
    if (const Rolls::Start* start = service.rolls.find(key)) handover.rolls[key] = start->stored;
  }
  return handover;
}

}  // namespace

std::optional<TenantCopy> copyFor(const ServiceState& service, const std::string& ns, std::size_t mostNodes,
                                  std::size_t mostPods) {
  const ClusterState& cluster = service.cluster;
  const NamespaceSettings& settings = cluster.policies().settingsOf(ns);
  TenantCopy copy{.time = cluster.now().wall,
                  .home = {.name = ns, .rollControl = cluster.rollControlOf(ns)},
                  .handover = handoverOf(service, ns),
                  .clusterNodes = cluster.nodes().size()};
  model::Labels& annotations = copy.home.annotations;
  annotations.set(std::string(model::names::kAllowedNodes), "*");
  annotations.set(std::string(model::names::kAllowedActions),
                  fmt::format("{}", fmt::join(settings.actions.names, ",")));
  if (settings.maxCordoned)
    annotations.set(std::string(model::names::kMaxCordoned), model::formatShare(*settings.maxCordoned));
  if (settings.paused || cluster.policies().settingsOf(cluster.settings().ownNamespace).paused)
    annotations.set(std::string(model::names::kPaused), "true");
  for (const auto& [name, tracked] : cluster.nodes()) {
    if (settings.grant->allows(tracked.node->labels)) copy.nodes.push_back(copyOfNode(*tracked.node, ns));
    for (const PodPtr& pod : cluster.pods().on(name)) {
      if (pod->ns() == ns && copy.pods.size() <= mostPods) copy.pods.push_back(copyOfPod(cluster, *pod));
    }
    if (copy.nodes.size() > mostNodes || copy.pods.size() > mostPods) return std::nullopt;
  }
  copyWorkloads(cluster, ns, copy);
  return copy;
}

}  // namespace draino::drain
