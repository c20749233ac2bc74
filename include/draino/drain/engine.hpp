// The core, as its three drivers see it: the service, drainoctl plan and the tests.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "draino/drain/actions.hpp"
#include "draino/drain/alerts.hpp"
#include "draino/drain/estimate.hpp"
#include "draino/drain/preview.hpp"
#include "draino/drain/report.hpp"
#include "draino/drain/watches.hpp"
#include "draino/model/node.hpp"
#include "draino/model/objects.hpp"
#include "draino/model/outcome.hpp"
#include "draino/model/pod.hpp"
#include "draino/model/quota.hpp"
#include "draino/model/supporting.hpp"
#include "draino/policy/policy.hpp"
#include "draino/policy/settings.hpp"
#include "draino/policy/workloads.hpp"

namespace draino::drain {

/// Every decision about nodes and pods. It does no I/O, reads no clock and starts no thread: a driver tells it the time
/// and what happened, calls reconcile(), and carries out the actions. The same input gives the same actions.
class Engine {
 public:
  static std::unique_ptr<Engine> create(policy::Settings settings, OwnPod ownPod, model::Moment now);
  virtual ~Engine() = default;

  /// Call it before each batch of news. `steady` never goes back.
  virtual void setTime(model::Moment now) = 0;

  /// The first list of nodes is taken as found at start-up; all that follows, as seen live.
  virtual void replace(std::vector<model::Node> nodes) = 0;
  virtual void put(model::Node node) = 0;
  virtual void remove(const model::Node& node) = 0;

  virtual void replace(std::vector<model::Pod> pods) = 0;
  virtual void put(model::Pod pod) = 0;
  virtual void remove(const model::Pod& pod) = 0;

  /// For a list that is gathered page by page. share() gives the engine's own copy of an object that has not changed,
  /// so that the list takes little memory beside the cache.
  virtual capacity::NodePtr share(model::Node node) const = 0;
  virtual capacity::PodPtr share(model::Pod pod) const = 0;
  virtual void replace(const std::vector<capacity::NodePtr>& nodes) = 0;
  virtual void replace(const std::vector<capacity::PodPtr>& pods) = 0;

  virtual void replace(const std::vector<model::Namespace>& namespaces) = 0;
  virtual void put(const model::Namespace& ns) = 0;
  virtual void remove(const model::Namespace& ns) = 0;

  virtual void replace(std::vector<model::Pdb> budgets) = 0;
  virtual void put(model::Pdb budget) = 0;
  virtual void remove(const model::Pdb& budget) = 0;

  virtual void replace(model::SupportingKind kind, std::vector<model::Supporting> objects) = 0;
  /// Ends a list whose objects have been put one by one, and are named by `model::supportingKey`.
  virtual void keepOnly(model::SupportingKind kind, std::vector<std::string> keys) = 0;
  virtual void put(model::Supporting object) = 0;
  virtual void remove(const model::Supporting& object) = 0;
  /// Until the kind is replaced, it is unknown whether pods that depend on it fit.
  virtual void markUnavailable(model::SupportingKind kind) = 0;

  virtual void replace(std::vector<model::Deployment> deployments) = 0;
  virtual void put(model::Deployment deployment) = 0;
  virtual void remove(const model::Deployment& deployment) = 0;
  virtual void replace(const std::vector<model::Service>& services) = 0;
  virtual void put(const model::Service& service) = 0;
  virtual void remove(const model::Service& service) = 0;
  virtual void replace(const std::vector<model::Quota>& quotas) = 0;
  virtual void put(const model::Quota& quota) = 0;
  virtual void remove(const model::Quota& quota) = 0;
  /// Each kind starts Stale.
  virtual void setAccess(SurgeKind kind, Access access) = 0;

  virtual void replace(model::WorkloadKind kind, const std::vector<model::WorkloadSize>& sizes) = 0;
  virtual void put(const model::WorkloadSize& size) = 0;
  virtual void remove(const model::WorkloadSize& size) = 0;
  /// Each starts Stale. While one is Forbidden, a workload of that kind wants the pods that it has.
  virtual void setAccess(model::WorkloadKind kind, Access access) = 0;

  /// What the server has just listed on the node. It must come before stillWanted() for a patch that `startsAction`,
  /// and for a call that `carriesOutAction`.
  virtual void podsRead(const std::string& node, std::vector<model::Pod> pods) = 0;

  /// `kind` is a RemediationTemplate::madeKind(). Each starts Stale.
  virtual void replace(const std::string& kind, std::vector<model::Remediation> remediations) = 0;
  virtual void put(model::Remediation remediation) = 0;
  virtual void remove(const model::Remediation& remediation) = 0;
  virtual void setAccess(const std::string& kind, Access access) = 0;

  virtual void replace(const std::vector<model::MaintenanceLease>& leases) = 0;
  virtual void put(const model::MaintenanceLease& lease) = 0;
  virtual void remove(const model::MaintenanceLease& lease) = 0;
  /// It starts Forbidden, which is also for a cluster that has no such Leases.
  virtual void setMaintenanceLeaseAccess(Access access) = 0;

  virtual void replace(const std::vector<model::Heartbeat>& heartbeats) = 0;
  virtual void put(const model::Heartbeat& heartbeat) = 0;
  virtual void remove(const model::Heartbeat& heartbeat) = 0;
  /// Answers Actions::heartbeatsToRead; with no `lease`, the node has none. Returns true if it shows a renewal that the
  /// watch has not delivered.
  virtual bool heartbeatRead(const std::string& node, const std::optional<model::Heartbeat>& lease) = 0;
  /// Silence is timed only while this is true.
  virtual void setHeartbeatsLive(bool live) = 0;
  /// True if any policy has a heartbeatTimeout.
  virtual bool needsHeartbeats() const = 0;

  /// What planned work depends on now. A driver answers each again and again, within kAlertAnswerLife.
  virtual std::vector<AlertQuery> alertQueries() const = 0;
  virtual void alertsAnswered(AlertQuery query, model::AlertAnswer answer) = 0;

  /// The policies in force in a namespace. Those of another installation (`foreign`) protect pods, but never act.
  virtual void setPolicies(const std::string& ns, std::vector<policy::Policy> policies, bool foreign) = 0;
  /// For every namespace that has a ConfigMap, even with no entries. With none, the ConfigMap is gone.
  virtual void setWorkloads(const std::string& ns, std::optional<policy::Workloads> workloads, bool foreign) = 0;

  /// That of a tenant's ConfigMap. The platform's comes with the service's Namespace.
  virtual void setRollControl(const std::string& ns, model::Rare<model::RollControl> control) = 0;
  /// What the tenant's status said of its rolls when it was first seen. It counts only if the Leases and the nodes
  /// have forgotten them.
  virtual void recallRolls(const std::string& ns, const std::vector<RollReport>& rolls) = 0;

  /// For a plan, after the nodes and policies: every policy that selects the node and has a trigger for nodes fires on
  /// it. If there is none, a policy made of the default settings does.
  virtual void supposeTriggered(const std::string& node) = 0;
  /// For a plan, in which no time passes.
  virtual void beginRollsAtOnce() = 0;
  /// For a forecast, whose tenants read nothing.
  virtual void listNoPods() = 0;
  /// For a plan, which asks no Alertmanager: these answers stand, and no other alert fires.
  virtual void supposeAlerts(std::map<std::string, model::AlertAnswer> answers) = 0;

  /// For a plan, whose evictions are never sent: workloads count as having those pods.
  virtual void forgetEvictions() = 0;

  /// Starts a term as leader, with what the last one left.
  virtual void takeOver(const model::Handover& handover) = 0;
  virtual void handoverSaved(const model::Handover& handover) = 0;

  /// Has the next pass decide everything anew. Once the engine is at rest that changes nothing, as tests check.
  virtual void wakeAll() = 0;
  /// Keeps clocks and counts current. Decides and acts only if `mayAct`: as leader, with every cache current.
  virtual Actions reconcile(bool mayAct) = 0;
  /// Ask just before sending: the world may have changed while the write was queued.
  virtual bool stillWanted(const model::NodePatch& patch) = 0;
  virtual bool stillWanted(const model::Eviction& eviction) = 0;
  virtual bool stillWanted(const model::PodPatch& patch) = 0;
  virtual bool stillWanted(const model::RepairCall& call) = 0;
  virtual void finished(const model::NodePatch& patch, const model::Outcome& outcome) = 0;
  virtual void finished(const model::Eviction& eviction, const model::Outcome& outcome) = 0;
  virtual void finished(const model::PodPatch& patch, const model::Outcome& outcome) = 0;
  virtual void finished(const model::RepairCall& call, const model::Outcome& outcome) = 0;

  /// The reports are as of the last pass that could act.
  virtual ClusterReport clusterReport() const = 0;
  /// An empty `ns` gives the platform policy.
  virtual TenantReport tenantReport(const std::string& ns) const = 0;
  /// By policy, each `roll`, `plannedWork` and `requestWork` of the tenants' reports, as an admin may read it.
  virtual std::map<std::string, RollReport> rollReports() const = 0;
  virtual WorkDetails workDetails(const std::string& policy, Preview::Reader reader) const = 0;
  /// Empty if the node has no part in the policy's roll or, where it has none, in its other planned work.
  virtual std::optional<TurnReport> turnReport(const std::string& policy, const std::string& node,
                                               Preview::Reader reader) const = 0;
  /// The same for the nodes that are gone, as far as they are still known by name.
  virtual std::vector<TurnReport> turnsOfGoneNodes(const std::string& policy, Preview::Reader reader) const = 0;
  /// Empty unless the policy acts, and its planned work has nodes left.
  virtual std::optional<WorkLeft> workLeft(const std::string& policy) const = 0;
  /// The nodes that only wait for their turn in that work, in their order.
  virtual std::vector<std::string> waitingIn(const std::string& policy) const = 0;
  /// All the gangs of the policy's planned work, of which a RollReport has only the first.
  virtual std::vector<GangReport> gangsOf(const std::string& policy) const = 0;
  /// Empty if there is none.
  virtual std::optional<Pace> paceOf(const std::string& policy) const = 0;
  virtual bool isGranted(const std::string& ns, const std::string& node) const = 0;
  /// Null if there is none.
  virtual const model::Node* node(const std::string& name) const = 0;
  /// Why the namespace may not run the action, if it may not.
  virtual std::optional<std::string> refusalOfAction(const std::string& ns, const std::string& action) const = 0;
  /// Every node that is triggered or has a record, by name.
  virtual std::vector<NodeReport> nodeReports() const = 0;
  virtual std::optional<NodeReport> nodeReport(const std::string& node) const = 0;
  /// Empty unless a policy owns the node or is triggered on it.
  /// A drain that has not started leaves the room in `taken` to others.
  virtual std::optional<DrainPlan> planDrain(const std::string& node,
                                             const std::vector<capacity::Reservation>& taken) const = 0;
  /// By policy, the pod whose eviction for recyclePods is in flight.
  virtual std::map<std::string, capacity::PodPlacement> recycledPods() const = 0;

  // For a forecast, which stands in for the scheduler and the controllers.
  virtual model::WallTime now() const = 0;
  virtual const std::vector<capacity::PodPtr>& podsOn(const std::string& node) const = 0;
  /// Until the eviction is finished().
  virtual capacity::PodPtr podOf(const model::Eviction& eviction) const = 0;
  /// It reserves nothing, and takes no account of what drains have reserved.
  virtual capacity::Placement place(const capacity::Request& request) const = 0;
  /// The names of the first two PodDisruptionBudgets that an eviction of the pod would meet.
  virtual std::vector<std::string> budgetsOf(const model::Pod& pod) const = 0;
  /// Empty if the namespace has more nodes or pods than that.
  virtual std::optional<TenantCopy> copyFor(const std::string& ns, std::size_t mostNodes,
                                            std::size_t mostPods) const = 0;

  /// The next by name, or with an empty name the first. A preview goes through the nodes with this.
  virtual std::optional<std::string> nodeAfter(const std::string& node) const = 0;
  /// The node is granted to the namespace, or runs one of its pods.
  virtual bool isVisibleTo(const std::string& ns, const std::string& node) const = 0;
  virtual bool runsPodOf(const std::string& ns, const std::string& node) const = 0;
  /// The namespace's policies and workloads in force.
  virtual TenantConfig configOf(const std::string& ns) const = 0;
  /// A tried policy's limits depend on its nodes, so each node must come here before the first preview().
  virtual void countSelected(Preview& preview, const std::string& node) const = 0;
  /// The previewed pods, if the node were drained alone, now. Empty if the node is no concern of the preview's.
  virtual std::optional<AuditedNode> audit(Preview& preview, const std::string& node) const = 0;
  /// For a tenant's plan. Empty if the node is healthy, or no concern of the tenant's.
  virtual std::optional<NodePreview> preview(Preview& preview, const std::string& node) const = 0;
};

}  // namespace draino::drain
