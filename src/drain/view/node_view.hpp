// All that a trigger, a filter, a gate or a phase may read.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "view/service_view.hpp"

namespace draino::drain {

/// What a preview takes as so, although it is not.
struct Assumptions {
  /// In place of the node's own.
  const TrackedNode* tracked = nullptr;
  const ReconciledNode* reconciled = nullptr;
  /// In place of this namespace's policies and workloads, unless `policies` is null.
  std::string ns;
  const PolicySet::Policies* policies = nullptr;
  const policy::Workloads* workloads = nullptr;
};

struct QuotaLack {
  std::string text;
  /// Pods that this service is moving may account for it.
  bool mayPass = false;
};

/// One node and all that bears on it.
class NodeView : public ServiceView {
 public:
  /// The node must exist.
  NodeView(const ServiceState& service, const std::string& node, Wakeups& wakeups) : NodeView(service, node) {
    noteIn(&wakeups);
  }
  /// For an answer that is not kept, and so need wake nobody.
  NodeView(const ServiceState& service, const std::string& node);

  /// The same view, with its reads noted elsewhere.
  NodeView noting(Wakeups& wakeups) const;
  /// As if the node had only these pods.
  NodeView withOnly(const std::vector<PodPtr>& pods) const;
  /// Another node, whose changes then wake this one. Empty if there is none of that name.
  std::optional<NodeView> of(const std::string& node) const;
  /// With `tracked`, that takes the place of the assumed node.
  NodeView assuming(const Assumptions& assumptions, const TrackedNode* tracked = nullptr) const;

  // The node. Any change of these wakes it.
  const model::Node& node() const { return *tracked_->node; }
  const TrackedNode& tracked() const { return *tracked_; }
  /// Null unless this installation wrote it.
  const model::Record* record() const;
  std::optional<model::NodeState> state() const;
  bool holdsDrainSlot() const { return state() == model::NodeState::Draining; }
  /// Those that select it within their grant, in the order of ownership.
  const std::vector<const BoundPolicy*>& policies() const { return tracked_->policies; }
  /// Null if the node has no request, or the tenant that asks is not granted the node.
  const BoundPolicy* requestSettings() const;
  /// Among policies() and requestSettings(). Null if there is none.
  const BoundPolicy* policyNamed(const std::string& id) const;
  /// Every node that is decided has one. A node whose pods are recycled may not.
  bool hasProgress() const;
  const NodeProgress& progress() const;
  bool triggered() const;
  /// A fault fires whose policy drains, so no pod is to wait for its deadline or its gang.
  bool drainsForFault() const { return reconciled_->drainsForFault; }
  /// Its drain counts in useOf() already.
  bool usesBudgets() const { return service().budgetUse.has(node().name); }

  const std::vector<PodPtr>& pods() const;
  /// Those of a fresh read that the watch has yet to show as they are.
  std::vector<PodPtr> unseenPods() const;
  bool isOwnPod(const model::Pod& pod) const;
  /// For what they tell of the node's pods.
  const Gangs& gangs() const { return service().cluster.gangs(); }
  /// Each is null unless the policy's planned work wants the node, and finds a gang on it.
  const GangNode* gangNode(const std::string& policy) const;
  GangPlanPtr gangPlan(const std::string& policy) const;
  /// Null until its first node has been decided.
  const Hold* holdOfFirst(const std::string& policy, const GangPlan& plan) const;
  /// As pdbCheck(), but only a change of `closed` wakes the node.
  PdbCheck pdbTerms(const model::Pod& pod) const;
  /// Empty unless the pod is under more than one budget.
  std::optional<PdbCheck> overlappingBudgets(const model::Pod& pod) const;
  /// What ties the pod to its node, or may for all that is known.
  const std::optional<capacity::Shortfall>& pinOf(const model::Pod& pod) const;

  std::optional<std::string> singleNodeVolumeOf(const model::Pod& pod) const;
  /// Which of the pod's own rules keeps its replacement from starting beside it, if any does.
  std::optional<capacity::Rule> ruleAgainstSurge(const model::Pod& pod) const;
  /// Which ResourceQuota would refuse that replacement, if any would.
  std::optional<QuotaLack> lackOfQuota(const model::Pod& pod) const;
  /// Whether a volume is still attached that no pod of the node uses.
  bool hasUnusedAttachment() const;
  const PodWrites& podWrites() const;
  /// The entry of the Deployment that the pod points to.
  const Deployments::Entry& deploymentOf(const model::Pod& pod) const;
  /// For all else that they tell about pods of this namespace.
  const Deployments& deployments(const std::string& ns) const;
  /// The Pattern::work() done since the view was made.
  std::size_t patternWork() const { return policy::Pattern::work() - patternWorkBefore_; }

  const PolicySet::Policies& policiesOf(const std::string& ns) const;
  /// Null if the namespace has no ConfigMap.
  const policy::Workloads* workloadsOf(const std::string& ns) const;
  /// The namespace's ConfigMap names another installation.
  bool isForeign(const std::string& ns) const;

  /// Empty while the Leases are not watched. A renewal mostly just puts a deadline off, so it wakes the node only
  /// after wakeOnRenewal().
  std::optional<Heartbeats::Silence> silence() const;
  void wakeOnRenewal() const { read(Topic::Kind::Heartbeat, node().name); }

  /// Only nodes that were created before this take part in the policy's roll. Empty until that has begun.
  std::optional<model::WallTime> rollSince(const BoundPolicy& policy) const;
  /// When the first node was cordoned that has since gone for the policy's `outdated`, if any has.
  std::optional<model::WallTime> replacingSince(const BoundPolicy& policy) const;
  const Remediations& remediations() const { return remediationsOf(node().name); }
  const MaintenanceLeases& maintenanceLeases() const;
  /// Empty until Alertmanager has been asked.
  std::optional<model::AlertAnswer> alertAnswer(const AlertQuery& query) const;

  /// Why the breaker of the node's zone holds, if it does.
  std::optional<Reason> breaker() const;
  /// How many other nodes count for this. What the node has taken itself never stands in its own way.
  std::size_t used(Count count, const std::string& scope = {}) const;
  /// The Lease's copies of the node's turns.
  model::Turns copiesOfTurns() const;
  /// `key` is a policy's id, perhaps with kRecycleSuffix.
  std::optional<model::Moment> lastStart(const std::string& key) const;
  /// True while the node's turn, or a drain start that still holds back the policy's next one, is known only to this
  /// process and to the node.
  bool startAwaitsSaving(const BoundPolicy& policy) const;

 private:
  const TrackedNode* tracked_;
  const ReconciledNode* reconciled_;
  const std::vector<PodPtr>* onlyPods_ = nullptr;
  const Assumptions* tried_ = nullptr;
  std::size_t patternWorkBefore_ = policy::Pattern::work();
};

/// A drain is going on, with its slot or without.
inline bool isDraining(std::optional<model::NodeState> state) {
  return state == model::NodeState::Draining || state == model::NodeState::AwaitingOwners;
}

inline bool isUnderway(std::optional<model::NodeState> state) {
  return isDraining(state) || state == model::NodeState::Blocked;
}

/// When the next window opens, unless one is open or there are none.
std::optional<model::WallTime> closedUntil(const NodeView& view, const std::vector<policy::Window>& windows);

}  // namespace draino::drain
