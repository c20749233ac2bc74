#include "reports/reports.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "pods/filters.hpp"
#include "triggers/triggers.hpp"

namespace draino::drain {
namespace {

/// The report as the policy's tenant may see it. Null if the node is no concern of the policy's.
std::optional<NodeReport> asSeenBy(const ClusterState& cluster, const BoundPolicy& policy, NodeReport report) {
  if (report.policy != policy.id && std::ranges::count(report.triggered, policy.id) == 0) return std::nullopt;
  if (report.reason.why == Why::Writing && !report.state) return std::nullopt;
  report.triggered = {policy.id};
  if (!policy.spec->isPlatform()) censor(cluster, policy.spec->ns, report);
  return report;
}

void addOwnerProblems(const ServiceState& service, const std::string& ns, std::vector<std::string>& problems) {
  const ClusterState& cluster = service.cluster;
  for (const auto& policy : cluster.policies().of(ns)) {
    const std::string_view key = policy->spec->podKeyNeedingGrant;
    if (key.empty() || policy->grant->nodes || policy->standing == BoundPolicy::Standing::Retired) continue;
    problems.push_back(fmt::format("{} has no effect without a grant; workloads needs none, as in workloads: [{{{}}}]",
                                   key, key == "maxGracePeriod" ? "maxGracePeriod: 10m" : "evict: true"));
    break;
  }
  if (const std::string refusal = service.podWrites.refusalIn(ns); !refusal.empty()) {
    problems.push_back("pods cannot be patched, so they go with no surge or handshake: " + refusal);
  }
  const policy::Workloads* workloads = cluster.workloads().of(ns);
  const auto surges = [](const policy::WorkloadRule& rule) { return rule.keys.surges(); };
  if (cluster.deployments().access() == Access::Forbidden && workloads != nullptr &&
      std::ranges::any_of(*workloads, surges)) {
    problems.emplace_back("surge is off, as the service's role may not list and watch deployments and services");
  }
}

}  // namespace

NodeReport reportOf(const model::Node& node, const model::Record* record, const Decision& decision) {
  NodeReport report{
      .name = node.name, .reason = decision.reason, .pods = decision.pods, .awaitsPods = decision.awaitsPods};
  if (decision.policy != nullptr) report.policy = decision.policy->id;
  if (record != nullptr) {
    report.policy = record->policy;
    report.state = record->state;
    report.step = record->step;
  }
  const auto add = [&](const TriggerResult& fired) {
    report.triggered.push_back(fired.policy->id);
    if (fired.policy->id == report.policy) report.triggers = fired.fired;
  };
  std::ranges::for_each(decision.triggers.firing, add);
  if (decision.triggers.firingDryRun) add(*decision.triggers.firingDryRun);
  return report;
}

capacity::Audience audienceOf(const ClusterState& cluster, const std::string& ns) {
  const auto isGranted = [&cluster, ns](const std::string& name) {
    const TrackedNode* tracked = cluster.node(name);
    return tracked != nullptr && cluster.policies().settingsOf(ns).grant->allows(tracked->node->labels);
  };
  return {isGranted, [ns](const std::string& other) { return other == ns; }};
}

void censor(const ClusterState& cluster, const std::string& ns, NodeReport& report) {
  if (!report.policy.empty() && tenantOf(report.policy) != ns) {
    // A reason to keep off the node tells nothing of the policy that came first.
    if (!isOfKind(report.reason.why, {ReasonKind::HandsOff})) {
      report.reason.text = fmt::format("another policy has this node ({})", toString(report.reason.why));
    }
    report.policy.clear();
    report.triggers.clear();
  }
  const capacity::Audience audience = audienceOf(cluster, ns);
  const bool seesAllNodes = cluster.grantedNodes(ns) == cluster.nodes().size();
  for (PodReport& pod : report.pods) {
    if (pod.shortfall) pod.reason = capacity::describeCause(*std::exchange(pod.shortfall, std::nullopt), audience);
    if (pod.reasonInGrant && !seesAllNodes)
      pod.reason = tenantOf(report.policy) != ns ? kNotKnownToFit : *pod.reasonInGrant;
    if (pod.quotesNeighbour) pod.reason = kProtectedByNeighbour;
  }
}

ClusterReport clusterReport(const ServiceState& service) {
  const ClusterState& cluster = service.cluster;
  const std::set<std::string> zones = service.breakers.trippedZones();
  return {.nodes = cluster.nodes().size(),
          .cordonedNodes = service.counters.count({Count::ClusterCordons, {}}),
          .drainingNodes = service.counters.count({Count::ClusterDrains, {}}),
          .paused = cluster.policies().settingsOf(cluster.settings().ownNamespace).paused,
          .trippedZones = {zones.begin(), zones.end()}};
}

TenantReport tenantReport(const ServiceState& service, const Recycler& recycler, const std::string& ns) {
  const ClusterState& cluster = service.cluster;
  const NamespaceSettings& settings = cluster.policies().settingsOf(ns);
  TenantReport tenant{.problems = settings.problems};
  // A namespace that has only `workloads` needs no grant.
  const auto inForce = [](const auto& policy) { return policy->standing != BoundPolicy::Standing::Retired; };
  const bool needsGrant = std::ranges::any_of(cluster.policies().of(ns), inForce);
  if (needsGrant && !settings.grant->problem.empty())
    tenant.problems.insert(tenant.problems.begin(), settings.grant->problem);
  addOwnerProblems(service, ns, tenant.problems);
  OwnedPods::List owned = service.ownedPods.of(ns);
  tenant.pods = std::move(owned.pods);
  tenant.morePods = owned.more;
  for (const auto& policy : cluster.policies().of(ns)) {
    if (policy->standing == BoundPolicy::Standing::Retired) continue;
    PolicyReport& report = tenant.policies.emplace_back(
        PolicyReport{.id = policy->id,
                     .name = policy->spec->name,
                     .selectedNodes = policy->selectedNodes,
                     .outsideGrant = ns.empty() ? 0 : cluster.nodes().size() - cluster.grantedNodes(ns),
                     .cordonedNodes = service.counters.count({Count::PolicyCordons, policy->id}),
                     .drainingNodes = service.counters.count({Count::PolicyDrains, policy->id}),
                     .recycling = recycler.holdOf(policy->id)});
    if (policy->selectedNodes == 0) continue;
    for (const std::string& name : service.inProgress) {
      if (std::ranges::count(cluster.node(name)->policies, policy.get()) == 0) continue;
      if (auto seen = asSeenBy(cluster, *policy, service.progressOf(name)->report))
        report.nodes.push_back(std::move(*seen));
    }
  }
  return tenant;
}

std::optional<NodeReport> nodeReport(const ServiceState& service, const std::string& node) {
  if (service.cluster.node(node) == nullptr) return std::nullopt;
  if (const NodeProgress* progress = service.progressOf(node)) return progress->report;
  Wakeups unused;
  const NodeView view(service, node, unused);
  if (const auto pending = readTriggers(view).pending) {
    return NodeReport{.name = node, .policy = pending->policy->id, .reason = {Why::TriggerPending, pending->pending}};
  }
  return NodeReport{.name = node,
                    .reason = {Why::Healthy, view.policies().empty() ? "no policy selects it" : "no trigger fires"}};
}

}  // namespace draino::drain
