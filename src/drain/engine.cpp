#include "draino/drain/engine.hpp"

#include <algorithm>
#include <set>
#include <string_view>
#include <unordered_set>

#include "phases/state_machine.hpp"
#include "preview/previewed_node.hpp"
#include "reconciler.hpp"
#include "reports/drain_plan.hpp"
#include "reports/reports.hpp"

namespace draino::drain {
namespace {

template <class T>
std::vector<std::shared_ptr<const T>> shareAll(const Engine& engine, std::vector<T> objects) {
  std::vector<std::shared_ptr<const T>> shared;
  shared.reserve(objects.size());
  for (T& object : objects) shared.push_back(engine.share(std::move(object)));
  return shared;
}

}  // namespace

struct Engine::Parts {
  Parts(policy::Settings settings, OwnPod ownPod, model::Moment now)
      : cluster(std::move(settings), std::move(ownPod), now, changes) {}

  ChangeLog changes;
  ClusterState cluster;
  Reconciler reconciler{cluster, changes};
};

Engine::Engine(policy::Settings settings, OwnPod ownPod, model::Moment now)
    : parts_(std::make_unique<Parts>(std::move(settings), std::move(ownPod), now)) {}

Engine::~Engine() = default;

void Engine::setTime(model::Moment now) {
  if (parts_->cluster.setTime(now)) parts_->reconciler.policiesExpired();
}

capacity::NodePtr Engine::share(model::Node node) const {
  // Only the table of transitions knows the stages.
  if (node.record && node.record->repair && stageOf(*node.record) == nullptr) {
    node.recordError = "repair.stage is not a known stage";
    node.record.reset();
  }
  const TrackedNode* known = parts_->cluster.node(node.name);
  const bool same = known != nullptr && sameVersion(*known->node, node);
  return same ? known->node : std::make_shared<const model::Node>(std::move(node));
}

void Engine::replace(std::vector<model::Node> nodes) {
  replace(shareAll(*this, std::move(nodes)));
}

void Engine::replace(const std::vector<capacity::NodePtr>& nodes) {
  std::unordered_set<std::string_view> listed;
  for (const auto& node : nodes) listed.insert(node->name);
  std::vector<capacity::NodePtr> gone;
  for (const auto& [name, tracked] : parts_->cluster.nodes()) {
    if (!listed.contains(name)) gone.push_back(tracked.node);
  }
  for (const auto& node : gone) remove(*node);
  for (const auto& node : nodes) put(node, true);
  parts_->cluster.markNodesListed();
}

void Engine::put(model::Node node) {
  put(share(std::move(node)), false);
}

void Engine::put(const capacity::NodePtr& fresh, bool listed) {
  const TrackedNode* known = parts_->cluster.node(fresh->name);
  capacity::NodePtr before = known == nullptr ? nullptr : known->node;
  if (before && before->uid != fresh->uid) remove(*std::exchange(before, nullptr));
  const bool changed = before != fresh && parts_->cluster.put(fresh, listed);
  parts_->reconciler.nodeSeen(before, *fresh, changed, listed);
}

void Engine::remove(const model::Node& node) {
  if (parts_->cluster.node(node.name) == nullptr) return;
  parts_->reconciler.nodeGone(node.name);
  parts_->cluster.removeNode(node.name);
}

PodPtr Engine::share(model::Pod pod) const {
  const PodPtr known = parts_->cluster.pods().find(pod.node, pod.uid);
  return known && *known == pod ? known : std::make_shared<const model::Pod>(std::move(pod));
}

void Engine::replace(std::vector<model::Pod> pods) {
  replace(shareAll(*this, std::move(pods)));
}

void Engine::replace(const std::vector<PodPtr>& pods) {
  for (const PodPtr& gone : parts_->cluster.pods().missingFrom(pods)) remove(*gone);
  // Pods that leave come first, so that their replacements are known as such.
  for (const bool leaving : {true, false}) {
    for (const PodPtr& pod : pods) {
      if (pod->deleteBy.has_value() == leaving) put(pod);
    }
  }
  parts_->reconciler.podsListed();
}

void Engine::put(model::Pod pod) {
  put(share(std::move(pod)));
}

void Engine::put(const PodPtr& fresh) {
  const PodPtr known = parts_->cluster.pods().find(fresh->node, fresh->uid);
  if (known == fresh) return;
  parts_->cluster.put(fresh);
  parts_->reconciler.podSeen(known.get(), *fresh);
}

void Engine::remove(const model::Pod& pod) {
  const PodPtr known = parts_->cluster.pods().find(pod.node, pod.uid);
  if (!known) return;
  parts_->cluster.remove(*known);
  parts_->reconciler.podGone(*known);
}

void Engine::replace(const std::vector<model::Namespace>& namespaces) {
  std::set<std::string> listed;
  for (const model::Namespace& ns : namespaces) listed.insert(ns.name);
  for (const std::string& name : parts_->cluster.policies().namespaces()) {
    if (!listed.contains(name)) remove(model::Namespace{.name = name});
  }
  for (const model::Namespace& ns : namespaces) put(ns);
}

void Engine::put(const model::Namespace& ns) {
  parts_->cluster.put(ns);
}

void Engine::remove(const model::Namespace& ns) {
  parts_->cluster.removeNamespace(ns.name);
  parts_->reconciler.forgetTenant(ns.name);
}

void Engine::replace(std::vector<model::Pdb> budgets) {
  parts_->cluster.replace(std::move(budgets));
}

void Engine::put(model::Pdb budget) {
  parts_->cluster.put(std::move(budget));
}

void Engine::remove(const model::Pdb& budget) {
  parts_->cluster.remove(budget);
}

void Engine::replace(model::SupportingKind kind, std::vector<model::Supporting> objects) {
  parts_->cluster.changeSupporting([&](capacity::Cluster& all) { return all.replace(kind, std::move(objects)); });
}

void Engine::keepOnly(model::SupportingKind kind, std::vector<std::string> keys) {
  parts_->cluster.changeSupporting([&](capacity::Cluster& all) { return all.keepOnly(kind, std::move(keys)); });
}

void Engine::put(model::Supporting object) {
  parts_->cluster.changeSupporting([&](capacity::Cluster& all) { return all.put(std::move(object)); });
}

void Engine::remove(const model::Supporting& object) {
  parts_->cluster.changeSupporting(
      [&](capacity::Cluster& all) { return all.remove(object.kind(), object.ns, object.name); });
}

void Engine::markUnavailable(model::SupportingKind kind) {
  parts_->cluster.changeSupporting([&](capacity::Cluster& all) {
    all.markUnavailable(kind);
    return capacity::RoomChange::None;
  });
}

void Engine::replace(std::vector<model::Deployment> deployments) {
  parts_->cluster.deployments().replace(std::move(deployments));
}

void Engine::put(model::Deployment deployment) {
  parts_->cluster.deployments().put(std::move(deployment));
}

void Engine::remove(const model::Deployment& deployment) {
  parts_->cluster.deployments().remove(deployment);
}

void Engine::replace(const std::vector<model::Service>& services) {
  parts_->cluster.deployments().replace(services);
}

void Engine::put(const model::Service& service) {
  parts_->cluster.deployments().put(service);
}

void Engine::remove(const model::Service& service) {
  parts_->cluster.deployments().put(model::Service{.ns = service.ns, .name = service.name});
}

void Engine::setAccess(SurgeKind kind, Access access) {
  parts_->cluster.setAccess(kind, access);
}

void Engine::replace(const std::string& kind, std::vector<model::Remediation> remediations) {
  parts_->cluster.remediations().replace(kind, std::move(remediations));
}

void Engine::put(model::Remediation remediation) {
  parts_->cluster.remediations().put(std::move(remediation));
}

void Engine::remove(const model::Remediation& remediation) {
  parts_->cluster.remediations().remove(remediation);
}

void Engine::setAccess(const std::string& kind, Access access) {
  parts_->cluster.setRemediationAccess(kind, access);
}

void Engine::replace(const std::vector<model::Heartbeat>& heartbeats) {
  for (const model::Heartbeat& heartbeat : heartbeats) parts_->cluster.put(heartbeat, true);
}

void Engine::put(const model::Heartbeat& heartbeat) {
  parts_->cluster.put(heartbeat, false);
}

void Engine::remove(const model::Heartbeat& heartbeat) {
  parts_->cluster.remove(heartbeat);
}

bool Engine::heartbeatRead(const std::string& node, const std::optional<model::Heartbeat>& lease) {
  const bool renewed = lease && parts_->cluster.put(*lease, false);
  parts_->cluster.finishLeaseRead(node);
  return renewed;
}

void Engine::setHeartbeatsLive(bool live) {
  if (parts_->cluster.setHeartbeatsLive(live)) parts_->reconciler.forgetLeaseReads();
}

bool Engine::needsHeartbeats() const {
  return parts_->cluster.policies().needsHeartbeats();
}

std::vector<AlertQuery> Engine::alertQueries() const {
  std::vector<AlertQuery> queries;
  for (std::string& id : parts_->reconciler.service().subscriptions.namesOf(Topic::Kind::Alerts)) {
    if (id.empty()) {
      queries.push_back({"", parts_->cluster.settings().defaults.holdOnAlerts});
    } else if (const BoundPolicy* policy = parts_->cluster.policies().find(id)) {
      queries.push_back({std::move(id), policy->spec->holdOnAlerts});
    }
  }
  return queries;
}

void Engine::alertsAnswered(AlertQuery query, model::AlertAnswer answer) {
  parts_->reconciler.alerts().set(std::move(query), std::move(answer), parts_->cluster.now().steady);
}

void Engine::supposeAlerts(std::map<std::string, model::AlertAnswer> answers) {
  parts_->reconciler.alerts().suppose(std::move(answers));
}

void Engine::setPolicies(const std::string& ns, std::vector<policy::Policy> policies, bool foreign) {
  parts_->cluster.setPolicies(ns, std::move(policies), foreign, !parts_->reconciler.hasStepped());
}

void Engine::setWorkloads(const std::string& ns, std::optional<policy::Workloads> workloads, bool foreign) {
  parts_->cluster.setWorkloads(ns, std::move(workloads), foreign);
}

void Engine::supposeTriggered(const std::string& node) {
  parts_->cluster.supposeTriggered(node);
}

void Engine::groupNodes(const std::vector<std::string>& nodes) {
  parts_->cluster.groupNodes(nodes);
}

void Engine::beginRollsAtOnce() {
  parts_->reconciler.beginRollsAtOnce();
}

void Engine::takeOver(const model::Handover& handover) {
  parts_->reconciler.takeOver(handover);
}

void Engine::handoverSaved(const model::Handover& handover) {
  parts_->reconciler.handoverSaved(handover);
}

void Engine::wakeAll() {
  parts_->cluster.touchAll();
}

Actions Engine::step(bool mayAct) {
  return parts_->reconciler.step(mayAct);
}

template <class Write>
bool Engine::stillWanted(const Write& write) {
  parts_->reconciler.refreshWoken();
  return parts_->reconciler.stillWanted(write);
}

template <class Write>
void Engine::finished(const Write& write, const model::Outcome& outcome) {
  parts_->reconciler.finished(write, outcome);
}

template bool Engine::stillWanted(const model::NodePatch&);
template void Engine::finished(const model::NodePatch&, const model::Outcome&);
template bool Engine::stillWanted(const model::Eviction&);
template void Engine::finished(const model::Eviction&, const model::Outcome&);
template bool Engine::stillWanted(const model::PodPatch&);
template void Engine::finished(const model::PodPatch&, const model::Outcome&);
template bool Engine::stillWanted(const model::RepairCall&);
template void Engine::finished(const model::RepairCall&, const model::Outcome&);

ClusterReport Engine::clusterReport() const {
  return drain::clusterReport(parts_->reconciler.service());
}

TenantReport Engine::tenantReport(const std::string& ns) const {
  return drain::tenantReport(parts_->reconciler.service(), ns);
}

std::map<std::string, RollReport> Engine::rollReports() const {
  return drain::rollReports(parts_->reconciler.service());
}

bool Engine::isGranted(const std::string& ns, const std::string& node) const {
  const TrackedNode* tracked = parts_->cluster.node(node);
  return tracked != nullptr && parts_->cluster.policies().settingsOf(ns).grant->allows(tracked->node->labels);
}

const model::Node* Engine::node(const std::string& name) const {
  const TrackedNode* tracked = parts_->cluster.node(name);
  return tracked == nullptr ? nullptr : tracked->node.get();
}

std::optional<std::string> Engine::refusalOfAction(const std::string& ns, const std::string& action) const {
  const ClusterState& cluster = parts_->cluster;
  return policy::refusalOfAction(action, ns, cluster.policies().settingsOf(ns).actions, cluster.settings());
}

std::vector<NodeReport> Engine::nodeReports() const {
  const ServiceState& service = parts_->reconciler.service();
  std::vector<NodeReport> reports;
  reports.reserve(service.inProgress.size());
  for (const std::string& node : service.inProgress) reports.push_back(service.progressOf(node)->currentReport());
  return reports;
}

std::optional<NodeReport> Engine::nodeReport(const std::string& node) const {
  return drain::nodeReport(parts_->reconciler.service(), node);
}

std::optional<DrainPlan> Engine::planDrain(const std::string& node,
                                           const std::vector<capacity::Reservation>& taken) const {
  return drain::planDrain(parts_->reconciler.service(), node, taken);
}

std::optional<std::string> Engine::nodeAfter(const std::string& node) const {
  const auto next = parts_->cluster.nodes().upper_bound(node);
  return next == parts_->cluster.nodes().end() ? std::nullopt : std::optional(next->first);
}

bool Engine::isVisibleTo(const std::string& ns, const std::string& node) const {
  if (parts_->cluster.node(node) == nullptr) return false;
  return isGranted(ns, node) || std::ranges::count(parts_->cluster.pods().on(node), ns, &model::Pod::ns) > 0;
}

TenantConfig Engine::configOf(const std::string& ns) const {
  return drain::configOf(parts_->cluster, ns);
}

void Engine::countSelected(Preview& preview, const std::string& node) const {
  drain::countSelected(parts_->cluster, preview.state(), node);
}

std::optional<std::vector<AuditedPod>> Engine::audit(Preview& preview, const std::string& node) const {
  return auditNode(parts_->reconciler.service(), preview.state(), node);
}

std::optional<NodePreview> Engine::preview(Preview& preview, const std::string& node) const {
  if (!isVisibleTo(preview.state().ns, node)) return std::nullopt;
  return previewForTenant(parts_->reconciler.service(), preview.state(), node);
}

std::map<std::string, capacity::PodPlacement> Engine::recycledPods() const {
  return parts_->reconciler.recycler().inFlight();
}

}  // namespace draino::drain
