#include "reports/reports.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "claims/actions.hpp"
#include "claims/claim.hpp"
#include "draino/model/text.hpp"
#include "reports/work_reports.hpp"
#include "schedule/turn_keeper.hpp"
#include "types/work_names.hpp"

namespace draino::drain {
namespace {

/// The policy's most urgent nodes, as its tenant may see them. Returns how many more there are.
std::size_t listNodes(const ServiceState& service, const std::string& policy, std::vector<NodeReport>& reports) {
  const std::string ns(tenantOf(policy));
  const Listings::Nodes& listed = service.listings.of(policy);
  std::size_t left = listed.size();
  for (auto each = listed.begin(); each != listed.end() && reports.size() < kMostListedNodes; ++each, --left) {
    if (NodeView(service, each->second).policyNamed(policy) == nullptr) continue;
    NodeReport& report = reports.emplace_back(service.progressOf(each->second)->currentReport());
    report.triggered = {policy};
    if (!ns.empty()) censor(service.cluster, ns, report);
  }
  return left;
}

/// The nodes of a gang hold a slot only while they are away.
std::size_t slotsInUse(const ServiceState& service, const std::string& policy) {
  const bool anyGang = service.counters.count({Count::PolicyGangNodes, policy}) > 0;
  return service.counters.count({anyGang ? Count::PolicyAway : Count::PolicyTurns, policy});
}

bool hasRoll(const BoundPolicy& policy) {
  return !policy.spec->roll.empty() && policy.acts() && policy.grant->nodes;
}

void addRoll(const ServiceState& service, const BoundPolicy& policy, PolicyReport& report, TenantReport& tenant) {
  if (const std::size_t nodes = service.counters.count({Count::StillOutdated, policy.id}); nodes > 0) {
    tenant.problems.push_back(
        fmt::format("{}: {} of the nodes are outdated after their turn, and get no other", policy.spec->name, nodes));
  }
  for (const policy::VersionTest& test : policy.spec->outdated) {
    const std::size_t nodes =
        service.counters.count({Count::Incomparable, startKey(policy.id, std::string(test.name))});
    if (nodes == 0 || nodes < policy.selectedNodes) continue;
    tenant.problems.push_back(fmt::format(
        "{}: outdated: {} {} can match no selected node, as none reports such a version; see kubectl get nodes -o wide",
        policy.spec->name, test.name, model::quote(test.text())));
  }
  if (policy.selectedNodes > 0 && service.counters.count({Count::Unlabelled, policy.id}) >= policy.selectedNodes) {
    tenant.problems.push_back(fmt::format("{}: waveLabel: no selected node has the label {}, so they are all one wave",
                                          policy.spec->name, model::quote(policy.spec->waveLabel)));
  }
  if (std::optional<RollReport> work = policy.acts() ? workReport(service, policy.id, true) : std::nullopt) {
    if (hasRoll(policy) && policy.selectedNodes == 0 && work->total == 0)
      tenant.problems.push_back(policy.spec->name + ": the roll selects no node; check nodeSelector and the grant");
    if (work->late) {
      tenant.problems.push_back(
          fmt::format("{}: finishBy: the work would not end by {}; drainoctl plan says what sets its pace",
                      policy.spec->name, model::formatTimestamp(policy.spec->finishBy.value())));
    }
    (work->name.empty() ? report.plannedWork : report.roll) = std::move(*work);
  }
  if (hasRoll(policy) && service.rolls.find(startKey(policy.id, rollWork(*policy.spec))) == nullptr) {
    tenant.problems.push_back(policy.spec->name + ": the roll waits, as there are too many; remove some that are done");
  }
}

void addActionProblems(const ClusterState& cluster, const policy::Policy& policy, TenantReport& tenant) {
  const ActionList list =
      actionsOf(policy, cluster.policies().settingsOf(policy.ns).actions, cluster.settings(), cluster.remediations());
  if (!list.refusal.empty()) {
    (list.mistaken ? tenant.errors : tenant.problems)
        .push_back(policy.name + ": afterDrain: " + list.refusal + std::string(kRestIsInForce));
  } else if (list.actions.empty() && !policy.afterDrain.empty() && !policy.skipDrain) {
    tenant.problems.push_back(policy.name +
                              ": the default afterDrain is not granted to this namespace, and does not run");
  }
}

void addTurnProblems(const ClusterState& cluster, const std::string& ns, std::vector<std::string>& problems) {
  if (const std::string& error = cluster.rollControlOf(ns).error; !error.empty())
    problems.push_back("planned work is paused, as draino/roll-control cannot be read: " + model::printable(error));
  const auto plans = [](const auto& policy) { return policy->acts() && policy->spec->hasPlannedTrigger(); };
  if (cluster.workloadHealth().anyForbidden() && std::ranges::any_of(cluster.policies().of(ns), plans)) {
    problems.emplace_back(
        "a turn does not wait for a replacement that is never created, as the service's role may not list and watch "
        "replicasets, statefulsets and daemonsets");
  }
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
    problems.push_back("a patch of a pod was refused, so it goes without its surge or its handshake: " + refusal);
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
  NodeReport report{.name = node.name,
                    .reason = decision.reason,
                    .pods = decision.pods,
                    .awaitsPods = decision.awaitsPods,
                    .createdAt = node.createdAt,
                    .actions = decision.actions};
  const ClaimKind kind = record != nullptr ? kindOf(*record) : decision.claim.kind;
  // A node that is left alone waits for no turn.
  report.planned =
      kind != ClaimKind::Fault && (record != nullptr || !isOfKind(report.reason.why, {ReasonKind::HandsOff}));
  report.planned |= !decision.turnOf.empty();
  report.notice = kind == ClaimKind::Notice;
  report.policy = decision.claim ? decision.claim.policy->id : decision.turnOf;
  if (record != nullptr) {
    report.policy = record->policy;
    report.state = record->state;
    report.step = record->step;
    report.retrying = record->state == model::NodeState::Draining && record->timesBlocked > 0;
  }
  const auto add = [&](const Claim& claim) {
    if (std::ranges::count(report.triggered, claim.policy->id) == 0) report.triggered.push_back(claim.policy->id);
    if (claim.policy->id == report.policy && (claim.kind == kind || report.triggers.empty()))
      report.triggers = claim.fired;
  };
  // A request comes first.
  std::ranges::for_each(decision.claims.planned, add);
  std::ranges::for_each(decision.claims.notices, add);
  std::ranges::for_each(decision.claims.faults, add);
  if (decision.claims.dryRun) add(decision.claims.dryRun);
  return report;
}

NodeReport reportOfIdleNode(const NodeView& view, const Claims& claims) {
  const std::string& name = view.node().name;
  if (const Claim& pending = claims.pending) {
    return {.name = name, .policy = pending.policy->id, .reason = {Why::TriggerPending, pending.pending}};
  }
  return {.name = name,
          .reason = {Why::Healthy, view.policies().empty() ? "no policy selects it" : "no trigger fires"}};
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
    report.actions.clear();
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
  const policy::ClusterLimits& limits = cluster.settings().limits;
  const std::set<std::string> zones = service.breakers.trippedZones();
  return {
      .nodes = cluster.nodes().size(),
      .cordons = {service.counters.count({Count::ClusterCordons, {}}), limits.maxCordoned.of(cluster.nodes().size())},
      .drains = {service.counters.count({Count::ClusterSlots, {}}), limits.maxConcurrentDrains},
      .paused = cluster.policies().settingsOf(cluster.settings().ownNamespace).paused,
      .trippedZones = {zones.begin(), zones.end()},
      .controlPlaneExcuse = controlPlaneExcuse(service)};
}

TenantReport tenantReport(const ServiceState& service, const std::string& ns) {
  const ClusterState& cluster = service.cluster;
  const NamespaceSettings& settings = cluster.policies().settingsOf(ns);
  TenantReport tenant{.problems = settings.problems, .pausedBy = pausingNamespace(service, ns)};
  // A namespace that has only `workloads` needs no grant.
  const auto inForce = [](const auto& policy) { return policy->standing != BoundPolicy::Standing::Retired; };
  const bool needsGrant = std::ranges::any_of(cluster.policies().of(ns), inForce);
  if (needsGrant && !settings.grant->problem.empty())
    tenant.problems.insert(tenant.problems.begin(), settings.grant->problem);
  addOwnerProblems(service, ns, tenant.problems);
  addTurnProblems(cluster, ns, tenant.problems);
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
                     .cordons = {service.counters.count({Count::PolicyCordons, policy->id}),
                                 policy->spec->maxCordoned.of(policy->selectedNodes)},
                     .drains = {slotsInUse(service, policy->id), policy->spec->mostDrains(policy->selectedNodes)}});
    if (service.recyclingHolds.contains(policy->id)) report.recycling = service.recyclingHolds.at(policy->id);
    report.moreNodes = listNodes(service, policy->id, report.nodes);
    addRoll(service, *policy, report, tenant);
    addActionProblems(cluster, *policy->spec, tenant);
  }
  listNodes(service, model::requestPolicyId(ns), tenant.requests);
  tenant.requestWork = workReport(service, model::requestPolicyId(ns), true);
  return tenant;
}

std::optional<NodeReport> nodeReport(const ServiceState& service, const std::string& node) {
  if (service.cluster.node(node) == nullptr) return std::nullopt;
  if (const NodeProgress* progress = service.progressOf(node)) return progress->currentReport();
  const NodeView view(service, node);
  return reportOfIdleNode(view, readClaims(view));
}

}  // namespace draino::drain
