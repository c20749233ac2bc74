// The core, as its three drivers see it: the service, drainoctl plan and the tests.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "draino/drain/actions.hpp"
#include "draino/drain/alerts.hpp"
#include "draino/drain/preview.hpp"
#include "draino/drain/report.hpp"
#include "draino/drain/watches.hpp"
#include "draino/model/node.hpp"
#include "draino/model/objects.hpp"
#include "draino/model/outcome.hpp"
#include "draino/model/pod.hpp"
#include "draino/model/supporting.hpp"
#include "draino/policy/policy.hpp"
#include "draino/policy/settings.hpp"
#include "draino/policy/workloads.hpp"

namespace draino::drain {

/// Every decision about nodes and pods. It does no I/O, reads no clock and starts no thread: a driver tells it the time
/// and what happened, calls step(), and carries out the actions. The same input gives the same actions.
class Engine {
 public:
  Engine(policy::Settings settings, OwnPod ownPod, model::Moment now);
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  ~Engine();

  /// Call it before each batch of news. `steady` never goes back.
  void setTime(model::Moment now);

  /// The first list of nodes is taken as found at start-up; all that follows, as seen live.
  void replace(std::vector<model::Node> nodes);
  void put(model::Node node);
  void remove(const model::Node& node);

  void replace(std::vector<model::Pod> pods);
  void put(model::Pod pod);
  void remove(const model::Pod& pod);

  /// For a list that is gathered page by page. share() gives the engine's own copy of an object that has not changed,
  /// so that the list takes little memory beside the cache.
  capacity::NodePtr share(model::Node node) const;
  capacity::PodPtr share(model::Pod pod) const;
  void replace(const std::vector<capacity::NodePtr>& nodes);
  void replace(const std::vector<capacity::PodPtr>& pods);

  void replace(const std::vector<model::Namespace>& namespaces);
  void put(const model::Namespace& ns);
  void remove(const model::Namespace& ns);

  void replace(std::vector<model::Pdb> budgets);
  void put(model::Pdb budget);
  void remove(const model::Pdb& budget);

  void replace(model::SupportingKind kind, std::vector<model::Supporting> objects);
  /// Ends a list whose objects have been put one by one, and are named by `model::supportingKey`.
  void keepOnly(model::SupportingKind kind, std::vector<std::string> keys);
  void put(model::Supporting object);
  void remove(const model::Supporting& object);
  /// Until the kind is replaced, it is unknown whether pods that depend on it fit.
  void markUnavailable(model::SupportingKind kind);

  void replace(std::vector<model::Deployment> deployments);
  void put(model::Deployment deployment);
  void remove(const model::Deployment& deployment);
  void replace(const std::vector<model::Service>& services);
  void put(const model::Service& service);
  void remove(const model::Service& service);
  /// Each kind starts Stale.
  void setAccess(SurgeKind kind, Access access);

  /// `kind` is a RemediationTemplate::madeKind(). Each starts Stale.
  void replace(const std::string& kind, std::vector<model::Remediation> remediations);
  void put(model::Remediation remediation);
  void remove(const model::Remediation& remediation);
  void setAccess(const std::string& kind, Access access);

  void replace(const std::vector<model::Heartbeat>& heartbeats);
  void put(const model::Heartbeat& heartbeat);
  void remove(const model::Heartbeat& heartbeat);
  /// Answers Actions::heartbeatsToRead; with no `lease`, the node has none. Returns true if it shows a renewal that the
  /// watch has not delivered.
  bool heartbeatRead(const std::string& node, const std::optional<model::Heartbeat>& lease);
  /// Silence is timed only while this is true.
  void setHeartbeatsLive(bool live);
  /// True if any policy has a heartbeatTimeout.
  bool needsHeartbeats() const;

  /// What planned work depends on now. A driver answers each again and again, within kAlertAnswerLife.
  std::vector<AlertQuery> alertQueries() const;
  void alertsAnswered(AlertQuery query, model::AlertAnswer answer);

  /// The policies in force in a namespace. Those of another installation (`foreign`) protect pods, but never act.
  void setPolicies(const std::string& ns, std::vector<policy::Policy> policies, bool foreign = false);
  /// For every namespace that has a ConfigMap, even with no entries. With none, the ConfigMap is gone.
  void setWorkloads(const std::string& ns, std::optional<policy::Workloads> workloads, bool foreign = false);

  /// These nodes have one turn in any planned work that selects them: they are taken together, or none is.
  void groupNodes(const std::vector<std::string>& nodes);

  /// For a plan, after the nodes and policies: every policy that selects the node and has a trigger for nodes fires on
  /// it. If there is none, a policy made of the default settings does.
  void supposeTriggered(const std::string& node);
  /// For a plan, in which no time passes.
  void beginRollsAtOnce();
  /// For a plan, which asks no Alertmanager: these answers stand, and no other alert fires.
  void supposeAlerts(std::map<std::string, model::AlertAnswer> answers);

  /// Starts a term as leader, with what the last one left.
  void takeOver(const model::Handover& handover);
  void handoverSaved(const model::Handover& handover);

  /// Has the next step decide everything anew. Once the engine is at rest that changes nothing, as tests check.
  void wakeAll();
  /// Keeps clocks and counts current. Decides and acts only if `mayAct`: as leader, with every cache current.
  Actions step(bool mayAct);
  /// For each patch, eviction and call in Actions. Ask just before sending: the world may have changed while it was
  /// queued.
  template <class Write>
  bool stillWanted(const Write& write);
  template <class Write>
  void finished(const Write& write, const model::Outcome& outcome);

  /// The reports are as of the last step that could act.
  ClusterReport clusterReport() const;
  /// An empty `ns` gives the platform policy.
  TenantReport tenantReport(const std::string& ns) const;
  /// By policy, for every roll that has begun.
  std::map<std::string, RollReport> rollReports() const;
  bool isGranted(const std::string& ns, const std::string& node) const;
  /// Null if there is none.
  const model::Node* node(const std::string& name) const;
  /// Why the namespace may not run the action, if it may not.
  std::optional<std::string> refusalOfAction(const std::string& ns, const std::string& action) const;
  /// Every node that is triggered or has a record, by name.
  std::vector<NodeReport> nodeReports() const;
  std::optional<NodeReport> nodeReport(const std::string& node) const;
  /// Empty unless a policy owns the node or is triggered on it.
  /// A drain that has not started leaves the room in `taken` to others.
  std::optional<DrainPlan> planDrain(const std::string& node,
                                     const std::vector<capacity::Reservation>& taken = {}) const;
  /// By policy, the pod whose eviction for recyclePods is in flight.
  std::map<std::string, capacity::PodPlacement> recycledPods() const;

  /// The next by name, or with an empty name the first. A preview goes through the nodes with this.
  std::optional<std::string> nodeAfter(const std::string& node) const;
  /// The node is granted to the namespace, or runs one of its pods.
  bool isVisibleTo(const std::string& ns, const std::string& node) const;
  /// The namespace's policies and workloads in force.
  TenantConfig configOf(const std::string& ns) const;
  /// A tried policy's limits depend on its nodes, so each node must come here before the first preview().
  void countSelected(Preview& preview, const std::string& node) const;
  /// The previewed pods, if the node were drained alone, now. Empty if the node is no concern of the preview's.
  std::optional<std::vector<AuditedPod>> audit(Preview& preview, const std::string& node) const;
  /// For a tenant's plan. Empty if the node is healthy, or no concern of the tenant's.
  std::optional<NodePreview> preview(Preview& preview, const std::string& node) const;

 private:
  void put(const capacity::NodePtr& fresh, bool listed);
  void put(const capacity::PodPtr& fresh);

  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace draino::drain
