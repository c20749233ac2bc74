// All that the service remembers beside what the watches said.
#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <unordered_map>

#include "memory/alert_answers.hpp"
#include "memory/breakers.hpp"
#include "memory/drain_starts.hpp"
#include "memory/evicted_pods.hpp"
#include "memory/listings.hpp"
#include "memory/node_progress.hpp"
#include "memory/owned_pods.hpp"
#include "memory/planned/budget_use.hpp"
#include "memory/planned/failures.hpp"
#include "memory/planned/gang_plans.hpp"
#include "memory/planned/gang_turns.hpp"
#include "memory/planned/rolls.hpp"
#include "memory/planned/settled_turns.hpp"
#include "memory/planned/stored_turns.hpp"
#include "memory/planned/waiting_nodes.hpp"
#include "memory/pod_writes.hpp"
#include "memory/reservations.hpp"
#include "state/cluster_state.hpp"
#include "types/subscriptions.hpp"

namespace draino::drain {

/// What the Reconciler last made of a node.
struct ReconciledNode {
  Usage usage;
  Health health = Health::Healthy;
  /// What its triggers and its turns count it for.
  Usage counts;
  /// An acting policy's trigger fires.
  bool triggered = false;
  /// It is one that drains.
  bool drainsForFault = false;
  std::unique_ptr<NodeProgress> progress;
};

/// What the service itself has begun, taken or is waiting for. Triggers, gates, phases and filters never see it: they
/// get a NodeView.
struct ServiceState {
  ServiceState(const ClusterState& watched, ChangeLog& log) : cluster(watched), changes(log) {}

  const ClusterState& cluster;
  ChangeLog& changes;
  /// The same nodes as the cluster's.
  std::unordered_map<std::string, ReconciledNode> nodes;
  /// Those that have a NodeProgress.
  std::set<std::string> inProgress;
  Subscriptions subscriptions;
  Counters counters{changes};
  Breakers breakers{cluster.settings().limits, changes};
  DrainStarts drainStarts{changes};
  Rolls rolls{cluster, changes};
  StoredTurns turns{changes};
  Failures failures{changes};
  SettledTurns settled{changes};
  /// By policy. None is empty.
  std::map<std::string, WaitingNodes> waiting;
  BudgetUse budgetUse{changes};
  GangPlans gangPlans{changes};
  GangTurns gangTurns{changes};
  AlertAnswers alerts{changes};
  Reservations reservations{cluster, changes};
  PodWrites podWrites{changes};
  EvictedPods evictedPods{cluster, changes};
  /// The UIDs of the pods whose surge or handshake a recyclePods waits for.
  std::multiset<std::string> recycledPods;
  /// By policy, what keeps it from recycling a pod that is due.
  std::map<std::string, std::string> recyclingHolds;
  OwnedPods ownedPods;
  bool listsPods = true;
  Listings listings;

  /// Null if the node is unknown, or needs none.
  NodeProgress* progressOf(const std::string& node) const {
    const auto found = nodes.find(node);
    return found == nodes.end() ? nullptr : found->second.progress.get();
  }
};

}  // namespace draino::drain
