// The things that can change, and the log in which their changes are noted.
#pragma once

#include <algorithm>
#include <compare>
#include <cstdint>
#include <map>
#include <string>
#include <utility>

#include "draino/model/time.hpp"

namespace draino::drain {

/// Something that can change, and that decisions can depend on.
struct Topic {
  enum class Kind : std::uint8_t {
    /// By node: the node, its policies, or what came of a write to it.
    Node,
    /// By node: its pods, or the policies that say how they go.
    Pods,
    /// By node: its Lease was renewed.
    Heartbeat,
    /// By namespace: its annotations, its policies or its workloads.
    Namespace,
    /// By namespace: what only its status shows, such as how many nodes its policies select.
    Selection,
    /// By namespace: its PodDisruptionBudgets.
    Pdbs,
    /// By namespace: which pods its budgets cover. By `NAMESPACE/NAME`: whether one can ever allow a disruption.
    PdbTerms,
    /// By the key of its start: a roll has begun, or an outdated node has gone.
    Roll,
    /// By AlertQuery::policy: Alertmanager's answer. It is asked only while someone waits on this.
    Alerts,
    /// By node: its remediations. With no name, whether they can be read.
    Remediations,
    /// By node: its maintenance Lease. With no name, whether those can be read.
    MaintenanceLease,
    /// By `NAMESPACE/NAME`: a Deployment, or one of its pods.
    Deployment,
    /// By namespace: its Services. With no name, all of them, or whether they and the Deployments are current.
    Services,
    /// By namespace: its ResourceQuotas, or a pod that the service moves has gone. With no name, all of them.
    Quotas,
    /// By `NAMESPACE/KIND/NAME`: how many pods a workload has, wants, or has had evicted.
    /// With no name, whether that can be read.
    Workload,
    /// By Gang::key: its pods.
    Gang,
    /// By policy: what a GangPlan is made from.
    GangNodes,
    /// By node: its GangPlan.
    GangPlan,
    /// By the id of a turn of gangs: how far it has got. By Gang::key: its restarts.
    GangTurn,
    /// By Budget::key: other nodes' drains need less of it.
    Budget,
    /// By the scope of a count of nodes that are left: it has come to be zero, or has ceased to.
    NodesLeft,
    /// A turn has failed, or counts as failed no more.
    Failures,
    /// By zone.
    Breaker,
    /// By policy: a pod or a node that its recyclePods may be about.
    Recyclable,
    /// What ties pods to their nodes, and any volume.
    Pins,
    /// Drain starts or turns were stored for the next leader.
    Handover,
    /// A node came, went or was relabelled.
    NodeCounts,
    /// A limit's count has fallen.
    Limits,
    /// There may be more room for pods.
    Room,
    /// Pods have other neighbours, which can satisfy only affinity and spread.
    Neighbours,
  };

  Kind kind = Kind::Node;
  std::string name;

  auto operator<=>(const Topic&) const = default;
};

/// What has changed since the Reconciler last looked. Whatever holds state notes its changes here, and wakes nobody.
class ChangeLog {
 public:
  /// A change that matters only from some time on gives that time.
  void note(Topic::Kind kind, std::string name = {}, model::Instant from = {}) {
    model::Instant& earliest = changes_.try_emplace({kind, std::move(name)}, from).first->second;
    earliest = std::min(earliest, from);
  }
  bool empty() const { return changes_.empty(); }
  std::map<Topic, model::Instant> take() { return std::exchange(changes_, {}); }

 private:
  std::map<Topic, model::Instant> changes_;
};

}  // namespace draino::drain
