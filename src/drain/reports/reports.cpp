#include "reports/reports.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "pods/filters.hpp"
#include "pods/steps.hpp"
#include "pods/steps/handshake.hpp"
#include "pods/steps/surge.hpp"
#include "triggers/triggers.hpp"

namespace draino::drain {
namespace {

/// The report as the policy's tenant may see it. Null if the node is no concern of the policy's.
std::optional<NodeReport> asSeenBy(const ClusterState& cluster, const BoundPolicy& policy, NodeReport report) {
  const std::string& ns = policy.spec->ns;
  const bool owns = report.policy == policy.id;
  if (!owns && std::ranges::count(report.triggered, policy.id) == 0) return std::nullopt;
  if (report.reason.why == Why::Writing && !report.state) return std::nullopt;
  if (!owns && !report.policy.empty() && !policy.spec->isPlatform() && tenantOf(report.policy) != ns) {
    // A reason to keep off the node tells nothing of the policy that came first.
    if (!isOfKind(report.reason.why, {ReasonKind::HandsOff})) {
      report.reason.text = fmt::format("another policy has this node ({})", toString(report.reason.why));
    }
    report.policy.clear();
    report.triggers.clear();
  }
  report.triggered = {policy.id};
  if (policy.spec->isPlatform()) return report;
  const auto isGranted = [&](const std::string& name) {
    const TrackedNode* tracked = cluster.node(name);
    return tracked != nullptr && policy.grant->allows(tracked->node->labels);
  };
  const capacity::Audience audience{isGranted, [&](const std::string& other) { return other == ns; }};
  const bool seesAllNodes = cluster.grantedNodes(ns) == cluster.nodes().size();
  for (PodReport& pod : report.pods) {
    if (pod.shortfall) pod.reason = capacity::describeCause(*std::exchange(pod.shortfall, std::nullopt), audience);
    if (pod.reasonInGrant && !seesAllNodes)
      pod.reason = tenantOf(report.policy) != ns ? kNotKnownToFit : *pod.reasonInGrant;
    if (pod.quotesNeighbour) pod.reason = kProtectedByNeighbour;
  }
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

const BoundPolicy* policyToPlan(const Triggers& triggers) {
  if (triggers.owner) return triggers.owner->policy;
  if (!triggers.firing.empty()) return triggers.firing.front().policy;
  return triggers.firingDryRun ? triggers.firingDryRun->policy : nullptr;
}

}  // namespace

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
  const policy::Workloads* workloads = cluster.workloads().of(ns);
  const bool needsGrant = workloads == nullptr || workloads->empty() || !cluster.policies().of(ns).empty();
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

std::optional<DrainPlan> planDrain(const ServiceState& service, const std::string& node,
                                   const std::vector<capacity::Reservation>& taken) {
  if (service.cluster.node(node) == nullptr) return std::nullopt;
  Wakeups unused;
  const NodeView view(service, node, unused);
  const BoundPolicy* owner = policyToPlan(readTriggers(view));
  if (owner == nullptr) return std::nullopt;
  const bool reserved = service.reservations.sources().contains(node) && view.progress().placement;
  DrainPlan plan{.placement = reserved ? *view.progress().placement
                                       : service.reservations.place(node, podsToMove(view, *owner), false, taken)};
  // By namespace and name, the disruptions that earlier pods of this drain take.
  std::map<std::pair<std::string, std::string>, int> spent;
  for (PodVerdict& verdict : judgePods(view, *owner)) {
    const model::Pod& pod = *verdict.pod;
    if (verdict.action == PodAction::Evict) {
      const PdbCheck check = view.pdbCheck(pod);
      // A surge opens one budget, but Kubernetes evicts no pod that is under two.
      const bool surges = check.names.size() < 2 && steps::willSurge(view, verdict);
      plan.refusedByBudget |= (!check.allows && !surges) || check.uncertain;
      if (pod.deleteBy) {
        verdict.reason = "terminating already";
      } else if (surges) {
        verdict.reason = "surge: its replacement starts first";
      } else if (!check.allows) {
        verdict.reason = check.refusal;
      } else if (check.uncertain) {
        verdict.reason = "its namespace's PodDisruptionBudgets are too many or too large to try, and may refuse it";
      } else if (check.spends && ++spent[{pod.ns(), check.names[0]}] > check.openings) {
        verdict.reason =
            fmt::format("PodDisruptionBudget {} delays it until an earlier pod is replaced", check.names[0]);
      }
      const auto add = [&](const std::string& more) {
        verdict.reason += (verdict.reason.empty() || more.empty() ? "" : "; ") + more;
      };
      if (!pod.deleteBy && verdict.workload.asks() && steps::whyNoHandshake(view, verdict).empty()) {
        add("handshake: it is asked first, and has up to " + model::formatDuration(*verdict.workload.handshake));
      }
      add(skippedSteps(view, verdict));
    }
    plan.pods.push_back(verdict.report());
  }
  return plan;
}

}  // namespace draino::drain
