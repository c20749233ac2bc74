#include "draino/drain/engine.hpp"

#include <algorithm>
#include <set>
#include <string_view>
#include <unordered_set>

#include "phases/state_machine.hpp"
#include "preview/previewed_node.hpp"
#include "preview/tenant_copy.hpp"
#include "reconciler.hpp"
#include "reports/drain_plan.hpp"
#include "reports/gang_reports.hpp"
#include "reports/reports.hpp"
#include "reports/work_left.hpp"
#include "reports/work_reports.hpp"

namespace draino::drain {
namespace {

/// Passes news on to the ClusterState and the Reconciler, and questions to the reports.
class EngineImpl final : public Engine {
 public:
  EngineImpl(policy::Settings settings, OwnPod ownPod, model::Moment now)
      : cluster_(std::move(settings), std::move(ownPod), now, changes_) {}

  void setTime(model::Moment now) override {
    if (cluster_.setTime(now)) reconciler_.policiesExpired();
  }

  capacity::NodePtr share(model::Node node) const override {
    // Only the table of transitions knows the stages.
    if (node.record && node.record->repair && stageOf(*node.record) == nullptr) {
      node.recordError = "repair.stage is not a known stage";
      node.record.reset();
    }
    const TrackedNode* known = cluster_.node(node.name);
    const bool same = known != nullptr && sameVersion(*known->node, node);
    return same ? known->node : std::make_shared<const model::Node>(std::move(node));
  }

  void replace(std::vector<model::Node> nodes) override { replace(shareAll(std::move(nodes))); }

  void replace(const std::vector<capacity::NodePtr>& nodes) override {
    std::unordered_set<std::string_view> listed;
    for (const auto& node : nodes) listed.insert(node->name);
    std::vector<capacity::NodePtr> gone;
    for (const auto& [name, tracked] : cluster_.nodes()) {
      if (!listed.contains(name)) gone.push_back(tracked.node);
    }
    for (const auto& node : gone) remove(*node);
    for (const auto& node : nodes) put(node, true);
    cluster_.markNodesListed();
  }

  void put(model::Node node) override { put(share(std::move(node)), false); }

  void remove(const model::Node& node) override {
    if (cluster_.node(node.name) == nullptr) return;
    reconciler_.nodeGone(node.name);
    cluster_.removeNode(node.name);
  }

  PodPtr share(model::Pod pod) const override {
    const PodPtr known = cluster_.pods().find(pod.node, pod.uid);
    return known && *known == pod ? known : std::make_shared<const model::Pod>(std::move(pod));
  }

  void replace(std::vector<model::Pod> pods) override { replace(shareAll(std::move(pods))); }

  void replace(const std::vector<PodPtr>& pods) override {
    for (const PodPtr& gone : cluster_.pods().missingFrom(pods)) remove(*gone);
    // Pods that leave come first, so that their replacements are known as such.
    for (const bool leaving : {true, false}) {
      for (const PodPtr& pod : pods) {
        if (pod->deleteBy.has_value() == leaving) put(pod);
      }
    }
    reconciler_.podsListed();
  }

  void put(model::Pod pod) override { put(share(std::move(pod))); }

  void remove(const model::Pod& pod) override {
    const PodPtr known = cluster_.pods().find(pod.node, pod.uid);
    if (!known) return;
    cluster_.remove(*known);
    reconciler_.podGone(*known);
  }

  void replace(const std::vector<model::Namespace>& namespaces) override {
    std::set<std::string> listed;
    for (const model::Namespace& ns : namespaces) listed.insert(ns.name);
    for (const std::string& name : cluster_.policies().namespaces()) {
      if (!listed.contains(name)) remove(model::Namespace{.name = name});
    }
    for (const model::Namespace& ns : namespaces) put(ns);
  }

  void put(const model::Namespace& ns) override { cluster_.put(ns); }

  void remove(const model::Namespace& ns) override {
    cluster_.removeNamespace(ns.name);
    reconciler_.forgetTenant(ns.name);
  }

  void replace(std::vector<model::Pdb> budgets) override { cluster_.replace(std::move(budgets)); }
  void put(model::Pdb budget) override { cluster_.put(std::move(budget)); }
  void remove(const model::Pdb& budget) override { cluster_.remove(budget); }
  void replace(model::SupportingKind kind, std::vector<model::Supporting> objects) override {
    cluster_.changeSupporting([&](capacity::Cluster& all) { return all.replace(kind, std::move(objects)); });
  }
  void keepOnly(model::SupportingKind kind, std::vector<std::string> keys) override {
    cluster_.changeSupporting([&](capacity::Cluster& all) { return all.keepOnly(kind, std::move(keys)); });
  }
  void put(model::Supporting object) override {
    cluster_.changeSupporting([&](capacity::Cluster& all) { return all.put(std::move(object)); });
  }

  void remove(const model::Supporting& object) override {
    cluster_.changeSupporting(
        [&](capacity::Cluster& all) { return all.remove(object.kind(), object.ns, object.name); });
  }

  void markUnavailable(model::SupportingKind kind) override {
    cluster_.changeSupporting([&](capacity::Cluster& all) {
      all.markUnavailable(kind);
      return capacity::RoomChange::None;
    });
  }

  void replace(std::vector<model::Deployment> deployments) override {
    cluster_.deployments().replace(std::move(deployments), cluster_.now());
  }
  void put(model::Deployment deployment) override { cluster_.deployments().put(std::move(deployment), cluster_.now()); }
  void remove(const model::Deployment& deployment) override { cluster_.deployments().remove(deployment); }
  void replace(const std::vector<model::Service>& services) override { cluster_.deployments().replace(services); }
  void put(const model::Service& service) override { cluster_.deployments().put(service); }
  void remove(const model::Service& service) override {
    cluster_.deployments().put(model::Service{.ns = service.ns, .name = service.name});
  }
  void replace(const std::vector<model::Quota>& quotas) override { cluster_.quotas().replace(quotas); }
  void put(const model::Quota& quota) override { cluster_.quotas().put(quota); }
  void remove(const model::Quota& quota) override { cluster_.quotas().put({.ns = quota.ns, .name = quota.name}); }
  void setAccess(SurgeKind kind, Access access) override { cluster_.setAccess(kind, access); }
  void replace(model::WorkloadKind kind, const std::vector<model::WorkloadSize>& sizes) override {
    cluster_.workloadHealth().replace(kind, sizes);
  }
  void put(const model::WorkloadSize& size) override { cluster_.workloadHealth().put(size); }
  void remove(const model::WorkloadSize& size) override {
    cluster_.workloadHealth().put({size.kind, size.ns, size.name});
  }
  void setAccess(model::WorkloadKind kind, Access access) override { cluster_.setAccess(kind, access); }

  void podsRead(const std::string& node, std::vector<model::Pod> pods) override {
    reconciler_.podsRead(node, std::move(pods));
  }

  void replace(const std::string& kind, std::vector<model::Remediation> remediations) override {
    cluster_.remediations().replace(kind, std::move(remediations));
  }
  void put(model::Remediation remediation) override { cluster_.remediations().put(std::move(remediation)); }
  void remove(const model::Remediation& remediation) override { cluster_.remediations().remove(remediation); }
  void setAccess(const std::string& kind, Access access) override { cluster_.setRemediationAccess(kind, access); }
  void replace(const std::vector<model::MaintenanceLease>& leases) override {
    cluster_.maintenanceLeases().replace(leases);
  }
  void put(const model::MaintenanceLease& lease) override { cluster_.maintenanceLeases().put(lease); }
  void remove(const model::MaintenanceLease& lease) override { cluster_.maintenanceLeases().remove(lease); }
  void setMaintenanceLeaseAccess(Access access) override { cluster_.maintenanceLeases().setAccess(access); }
  void replace(const std::vector<model::Heartbeat>& heartbeats) override {
    for (const model::Heartbeat& heartbeat : heartbeats) cluster_.put(heartbeat, true);
  }
  void put(const model::Heartbeat& heartbeat) override { cluster_.put(heartbeat, false); }
  void remove(const model::Heartbeat& heartbeat) override { cluster_.remove(heartbeat); }

  bool heartbeatRead(const std::string& node, const std::optional<model::Heartbeat>& lease) override {
    const bool renewed = lease && cluster_.put(*lease, false);
    cluster_.finishLeaseRead(node);
    return renewed;
  }

  void setHeartbeatsLive(bool live) override {
    if (cluster_.setHeartbeatsLive(live)) reconciler_.forgetLeaseReads();
  }
  bool needsHeartbeats() const override { return cluster_.policies().needsHeartbeats(); }

  std::vector<AlertQuery> alertQueries() const override {
    std::vector<AlertQuery> queries;
    for (std::string& id : service_.subscriptions.namesOf(Topic::Kind::Alerts)) {
      if (id.empty()) {
        queries.push_back({"", cluster_.settings().defaults.holdOnAlerts});
      } else if (const BoundPolicy* policy = cluster_.policies().find(id)) {
        queries.push_back({std::move(id), policy->spec->holdOnAlerts});
      }
    }
    return queries;
  }

  void alertsAnswered(AlertQuery query, model::AlertAnswer answer) override {
    service_.alerts.set(std::move(query), std::move(answer), cluster_.now().steady);
  }
  void forgetEvictions() override { service_.evictedPods.forgetUnseen(); }
  void supposeAlerts(std::map<std::string, model::AlertAnswer> answers) override {
    service_.alerts.suppose(std::move(answers));
  }
  void setPolicies(const std::string& ns, std::vector<policy::Policy> policies, bool foreign) override {
    cluster_.setPolicies(ns, std::move(policies), foreign, !reconciler_.hasRun());
  }
  void setWorkloads(const std::string& ns, std::optional<policy::Workloads> workloads, bool foreign) override {
    cluster_.setWorkloads(ns, std::move(workloads), foreign);
  }
  void setRollControl(const std::string& ns, model::Rare<model::RollControl> control) override {
    cluster_.setRollControl(ns, std::move(control));
  }
  void supposeTriggered(const std::string& node) override { cluster_.supposeTriggered(node); }
  void recallRolls(const std::string& ns, const std::vector<RollReport>& rolls) override {
    service_.rolls.recall(ns, rolls);
  }
  void listNoPods() override { service_.listsPods = false; }
  void beginRollsAtOnce() override { service_.rolls.beginAtOnce(); }
  void takeOver(const model::Handover& handover) override { reconciler_.takeOver(handover); }
  void handoverSaved(const model::Handover& handover) override { reconciler_.handoverSaved(handover); }
  void wakeAll() override { cluster_.touchAll(); }
  Actions reconcile(bool mayAct) override { return reconciler_.run(mayAct); }
  bool stillWanted(const model::NodePatch& patch) override { return refreshed().stillWanted(patch); }
  bool stillWanted(const model::Eviction& eviction) override { return refreshed().stillWanted(eviction); }
  bool stillWanted(const model::PodPatch& patch) override { return refreshed().stillWanted(patch); }
  bool stillWanted(const model::RepairCall& call) override { return refreshed().stillWanted(call); }
  void finished(const model::NodePatch& patch, const model::Outcome& outcome) override {
    reconciler_.finished(patch, outcome);
  }
  void finished(const model::Eviction& eviction, const model::Outcome& outcome) override {
    reconciler_.finished(eviction, outcome);
  }
  void finished(const model::PodPatch& patch, const model::Outcome& outcome) override {
    reconciler_.finished(patch, outcome);
  }
  void finished(const model::RepairCall& call, const model::Outcome& outcome) override {
    reconciler_.finished(call, outcome);
  }
  ClusterReport clusterReport() const override { return drain::clusterReport(service_); }
  TenantReport tenantReport(const std::string& ns) const override { return drain::tenantReport(service_, ns); }
  std::map<std::string, RollReport> rollReports() const override { return drain::rollReports(service_); }

  WorkDetails workDetails(const std::string& policy, Preview::Reader reader) const override {
    return drain::workDetails(service_, policy, reader == Preview::Reader::Tenant);
  }
  std::optional<TurnReport> turnReport(const std::string& policy, const std::string& node,
                                       Preview::Reader reader) const override {
    return drain::turnReport(service_, policy, node, reader == Preview::Reader::Tenant);
  }
  std::vector<TurnReport> turnsOfGoneNodes(const std::string& policy, Preview::Reader reader) const override {
    return drain::turnsOfGoneNodes(service_, policy, reader == Preview::Reader::Tenant);
  }

  std::optional<WorkLeft> workLeft(const std::string& policy) const override {
    return drain::workLeft(service_, policy);
  }
  std::vector<std::string> waitingIn(const std::string& policy) const override {
    return drain::waitingIn(service_, policy);
  }
  std::vector<GangReport> gangsOf(const std::string& policy) const override {
    return gangReports(service_, policy, false);
  }
  std::optional<Pace> paceOf(const std::string& policy) const override { return drain::paceOf(service_, policy); }
  model::WallTime now() const override { return cluster_.now().wall; }
  const std::vector<PodPtr>& podsOn(const std::string& node) const override { return cluster_.pods().on(node); }
  PodPtr podOf(const model::Eviction& eviction) const override {
    return reconciler_.evictor().inFlight(eviction.uid)->verdict.pod;
  }
  capacity::Placement place(const capacity::Request& request) const override {
    return cluster_.capacity().place(request);
  }
  std::vector<std::string> budgetsOf(const model::Pod& pod) const override { return cluster_.pdbs().check(pod).names; }
  std::optional<TenantCopy> copyFor(const std::string& ns, std::size_t mostNodes, std::size_t mostPods) const override {
    return drain::copyFor(service_, ns, mostNodes, mostPods);
  }
  bool isGranted(const std::string& ns, const std::string& node) const override {
    const TrackedNode* tracked = cluster_.node(node);
    return tracked != nullptr && cluster_.policies().settingsOf(ns).grant->allows(tracked->node->labels);
  }

  const model::Node* node(const std::string& name) const override {
    const TrackedNode* tracked = cluster_.node(name);
    return tracked == nullptr ? nullptr : tracked->node.get();
  }

  std::optional<std::string> refusalOfAction(const std::string& ns, const std::string& action) const override {
    return policy::refusalOfAction(action, ns, cluster_.policies().settingsOf(ns).actions, cluster_.settings());
  }

  std::vector<NodeReport> nodeReports() const override {
    std::vector<NodeReport> reports;
    reports.reserve(service_.inProgress.size());
    for (const std::string& node : service_.inProgress) reports.push_back(service_.progressOf(node)->currentReport());
    return reports;
  }

  std::optional<NodeReport> nodeReport(const std::string& node) const override {
    return drain::nodeReport(service_, node);
  }

  std::optional<DrainPlan> planDrain(const std::string& node,
                                     const std::vector<capacity::Reservation>& taken) const override {
    return drain::planDrain(service_, node, taken);
  }

  std::optional<std::string> nodeAfter(const std::string& node) const override {
    const auto next = cluster_.nodes().upper_bound(node);
    return next == cluster_.nodes().end() ? std::nullopt : std::optional(next->first);
  }

  bool isVisibleTo(const std::string& ns, const std::string& node) const override {
    return cluster_.node(node) != nullptr && (isGranted(ns, node) || runsPodOf(ns, node));
  }
  bool runsPodOf(const std::string& ns, const std::string& node) const override {
    return std::ranges::count(cluster_.pods().on(node), ns, &model::Pod::ns) > 0;
  }

  TenantConfig configOf(const std::string& ns) const override { return drain::configOf(cluster_, ns); }
  void countSelected(Preview& preview, const std::string& node) const override {
    drain::countSelected(cluster_, preview.state(), node);
  }
  std::optional<AuditedNode> audit(Preview& preview, const std::string& node) const override {
    return auditNode(service_, preview.state(), node);
  }

  std::optional<NodePreview> preview(Preview& preview, const std::string& node) const override {
    if (!isVisibleTo(preview.state().ns, node)) return std::nullopt;
    return previewForTenant(service_, preview.state(), node);
  }

  std::map<std::string, capacity::PodPlacement> recycledPods() const override {
    return reconciler_.recycler().inFlight();
  }

 private:
  template <class T>
  std::vector<std::shared_ptr<const T>> shareAll(std::vector<T> objects) const {
    std::vector<std::shared_ptr<const T>> shared;
    shared.reserve(objects.size());
    for (T& object : objects) shared.push_back(share(std::move(object)));
    return shared;
  }

  void put(const capacity::NodePtr& fresh, bool listed) {
    const TrackedNode* known = cluster_.node(fresh->name);
    capacity::NodePtr before = known == nullptr ? nullptr : known->node;
    if (before && before->uid != fresh->uid) remove(*std::exchange(before, nullptr));
    const bool changed = before != fresh && cluster_.put(fresh, listed);
    reconciler_.nodeSeen(before, *fresh, changed, listed);
  }

  void put(const PodPtr& fresh) {
    const PodPtr known = cluster_.pods().find(fresh->node, fresh->uid);
    if (known == fresh) return;
    cluster_.put(fresh);
    reconciler_.podSeen(known.get(), *fresh);
  }

  Reconciler& refreshed() {
    reconciler_.refreshWoken();
    return reconciler_;
  }

  ChangeLog changes_;
  ClusterState cluster_;
  ServiceState service_{cluster_, changes_};
  Reconciler reconciler_{cluster_, service_};
};

}  // namespace

std::unique_ptr<Engine> Engine::create(policy::Settings settings, OwnPod ownPod, model::Moment now) {
  return std::make_unique<EngineImpl>(std::move(settings), std::move(ownPod), now);
}

}  // namespace draino::drain
