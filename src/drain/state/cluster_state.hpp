// All that the watches have said.
#pragma once

#include <functional>
#include <list>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "draino/capacity/cluster.hpp"
#include "draino/drain/watches.hpp"
#include "state/grant_sizes.hpp"
#include "state/heartbeats.hpp"
#include "state/maintenance_leases.hpp"
#include "state/nodes_by_label.hpp"
#include "state/pod_index.hpp"
#include "state/policy_matcher.hpp"
#include "state/remediations.hpp"
#include "state/workloads/deployments.hpp"
#include "state/workloads/gangs.hpp"
#include "state/workloads/pdbs.hpp"
#include "state/workloads/quotas.hpp"
#include "state/workloads/workload_health.hpp"
#include "state/workloads/workload_set.hpp"
#include "types/wakeups.hpp"

namespace draino::drain {

/// What the watches have said about the cluster, with its indexes. Every change notes its topics in the ChangeLog.
/// It keeps each node's policies, and each policy's count of nodes, in step with labels, policies and grants.
class ClusterState {
 public:
  ClusterState(policy::Settings settings, OwnPod ownPod, model::Moment now, ChangeLog& changes);
  ClusterState(const ClusterState&) = delete;
  ClusterState& operator=(const ClusterState&) = delete;

  /// Returns whether a deleted policy's time ran out.
  bool setTime(model::Moment now);
  /// Starts and ends the time for which pending pods reserve room.
  void timePendingPods() { note(capacity_.setTime(now_)); }
  std::optional<model::Instant> nextExpiry() const;

  /// Returns false if nothing changed that a decision reads.
  bool put(const capacity::NodePtr& fresh, bool listed);
  void removeNode(const std::string& name);
  /// From now on, a new node or condition is one that was seen to come.
  void markNodesListed() { nodesListed_ = true; }
  void supposeTriggered(const std::string& node);

  void put(const PodPtr& pod);
  void remove(const model::Pod& pod);
  void expectReplacement(const model::Pod& pod) { capacity_.expect(pod); }

  void put(const model::Namespace& ns);
  void removeNamespace(const std::string& name);
  /// Unless `atOnce`, costly policies come into force only after enough calls of matchMore().
  void setPolicies(const std::string& ns, std::vector<policy::Policy> policies, bool foreign, bool atOnce);
  void setWorkloads(const std::string& ns, std::optional<policy::Workloads> workloads, bool foreign);
  /// An empty `ns` is the platform.
  void setRollControl(const std::string& ns, model::Rare<model::RollControl> control);
  void setAccess(SurgeKind kind, Access access);
  void setAccess(model::WorkloadKind kind, Access access);
  void setRemediationAccess(const std::string& kind, Access access);
  /// Returns whether there is still more.
  bool matchMore();

  void replace(std::vector<model::Pdb> pdbs);
  void put(model::Pdb pdb);
  void remove(const model::Pdb& pdb);
  void claimDisruption(const model::Pod& pod, const PdbCheck& check);
  void returnDisruption(const model::Pod& pod);

  /// For volumes, devices and the like, which only placement reads.
  void changeSupporting(const std::function<capacity::RoomChange(capacity::Cluster&)>& change);

  /// Returns whether the Lease was renewed.
  bool put(const model::Heartbeat& heartbeat, bool fromList);
  void remove(const model::Heartbeat& heartbeat);
  /// Returns whether that is a change.
  bool setHeartbeatsLive(bool live);
  bool startLeaseRead(const std::string& node) { return heartbeats_.startRead(node, now_.steady); }
  void finishLeaseRead(const std::string& node);

  /// Notes every node and every recyclePods as changed.
  void touchAll();

  const policy::Settings& settings() const { return settings_; }
  model::Moment now() const { return now_; }
  const std::map<std::string, TrackedNode>& nodes() const { return nodes_; }
  /// Null if there is none.
  const TrackedNode* node(const std::string& name) const;
  /// Null unless the node has a record that this installation wrote.
  const model::Record* ownRecord(const model::Node& node) const {
    return node.record && settings_.wrote(*node.record) ? &*node.record : nullptr;
  }
  const PodIndex& pods() const { return pods_; }
  /// The pod that the service runs in, or another of its workload.
  bool isOwnPod(const model::Pod& pod) const;
  const PolicySet& policies() const { return policies_; }
  std::size_t grantedNodes(const std::string& ns) const { return grantSizes_.of(ns); }
  const WorkloadSet& workloads() const { return workloads_; }
  /// Its pods are indexed only under --allow-pod-patch.
  const Deployments& deployments() const { return deployments_; }
  Deployments& deployments() { return deployments_; }
  const Quotas& quotas() const { return quotas_; }
  Quotas& quotas() { return quotas_; }
  /// The names of the nodes, known or not, that have a pod with an annotation of the service's.
  const std::map<std::string, std::size_t>& nodesWithMarkedPods() const { return markedPods_; }
  /// The policy made of the default settings, which selects no node.
  const BoundPolicy& standIn() const { return standIn_; }
  const Remediations& remediations() const { return remediations_; }
  Remediations& remediations() { return remediations_; }
  const MaintenanceLeases& maintenanceLeases() const { return maintenanceLeases_; }
  MaintenanceLeases& maintenanceLeases() { return maintenanceLeases_; }
  const WorkloadHealth& workloadHealth() const { return workloadHealth_; }
  WorkloadHealth& workloadHealth() { return workloadHealth_; }
  const Gangs& gangs() const { return gangs_; }
  /// The namespace's last policies are still being matched to the nodes.
  bool isMatching(const std::string& ns) const {
    return std::ranges::any_of(matchers_, [&](const auto& entry) { return entry.first == ns; });
  }
  const model::RollControl& rollControlOf(const std::string& ns) const;
  /// The nodes that were created at that time or later, oldest first.
  std::vector<const TrackedNode*> nodesCreatedSince(model::WallTime time) const;
  /// By the API server's clock.
  model::WallTime newestNodeAt() const { return newestNodeAt_; }
  const Pdbs& pdbs() const { return pdbs_; }
  const Heartbeats& heartbeats() const { return heartbeats_; }
  const capacity::Cluster& capacity() const { return capacity_; }
  /// What ties the pod to its node, or may for all that is known.
  const std::optional<capacity::Shortfall>& pinOf(const model::Pod& pod) const;
  std::optional<capacity::Rule> ruleAgainstSurge(const model::Pod& pod) const;

 private:
  void note(capacity::RoomChange change);
  void forgetPins();
  /// For a change of the namespace's `workloads`.
  void findGangsAnew(const std::string& ns);
  /// Either may be null.
  void exchangePod(const model::Pod* before, const PodPtr& after);
  /// Counts a node in, or with a `delta` of -1 out, and returns the policies that cover it.
  std::vector<const BoundPolicy*> countNode(NodesByLabel::Entry& node, const model::Labels& labels, int delta);
  /// Makes a change to a namespace's policies, and matches them against the nodes anew.
  void changePolicies(const std::string& ns, const std::function<void()>& change,
                      const PolicyMatcher* matcher = nullptr);
  void enforce(const std::string& ns, PolicyMatcher matcher);
  void matchNodes(BoundPolicy& policy, const PolicyMatcher* matcher, std::size_t index);
  void attach(TrackedNode& tracked, const BoundPolicy* policy);
  void notePolicies(const std::string& node);

  const policy::Settings settings_;
  const OwnPod ownPod_;
  ChangeLog& changes_;
  /// The UID of the own pod's controller, once that pod has been seen.
  std::string ownController_;
  model::Moment now_;
  std::map<std::string, TrackedNode> nodes_;
  NodesByLabel nodesByLabel_{nodes_};
  bool nodesListed_ = false;
  model::WallTime newestNodeAt_;
  /// The names are the keys of `nodes_`.
  std::set<std::pair<model::WallTime, std::string_view>> nodesByAge_;
  std::map<std::string, model::RollControl> rollControls_;
  WorkloadHealth workloadHealth_{changes_};
  Gangs gangs_{workloadHealth_, changes_};
  PodIndex pods_;
  Pdbs pdbs_;
  std::map<std::string, std::size_t> markedPods_;
  Deployments deployments_{changes_};
  Quotas quotas_{changes_};
  Remediations remediations_{changes_};
  MaintenanceLeases maintenanceLeases_{changes_};
  WorkloadSet workloads_;
  /// By namespace, its entries that have `gang`, as the gangs were last found by them.
  std::map<std::string, std::string> gangRules_;
  Heartbeats heartbeats_;
  PolicySet policies_{settings_};
  /// By namespace, in the order of their turns.
  std::list<std::pair<std::string, PolicyMatcher>> matchers_;
  GrantSizes grantSizes_;
  /// Owns a node that is supposed triggered, if no policy would.
  BoundPolicy standIn_;
  capacity::Cluster capacity_;
  mutable std::map<model::Uid, std::optional<capacity::Shortfall>> pins_;
  /// Each holds until the room next changes.
  mutable std::map<model::Uid, std::optional<capacity::Rule>> rulesAgainstSurges_;
};

}  // namespace draino::drain
