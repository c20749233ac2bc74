#pragma once

#include <memory>
#include <set>
#include <string>
#include <unordered_map>

#include "node_view.hpp"
#include "planned/alert_answers.hpp"
#include "planned/rolls.hpp"
#include "reports/listings.hpp"
#include "reports/owned_pods.hpp"
#include "slots/breakers.hpp"
#include "slots/drain_starts.hpp"
#include "slots/reservations.hpp"
#include "state/cluster_state.hpp"
#include "subscriptions.hpp"

namespace draino::drain {

/// What the Reconciler last made of a node.
struct ReconciledNode {
  LimitUsage usage;
  Health health = Health::Healthy;
  /// What its triggers count it for.
  LimitUsage tallies;
  /// An acting policy's trigger fires.
  bool triggered = false;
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
  LimitCounters counters{changes};
  Breakers breakers{cluster.settings().limits, changes};
  DrainStarts drainStarts{changes};
  Rolls rolls{cluster, changes};
  AlertAnswers alerts{changes};
  Reservations reservations{cluster, changes};
  PodWrites podWrites{changes};
  /// The UIDs of the pods whose surge or handshake a recyclePods waits for.
  std::multiset<std::string> recycledPods;
  OwnedPods ownedPods;
  Listings listings;

  /// Null if the node is unknown, or needs none.
  NodeProgress* progressOf(const std::string& node) const {
    const auto found = nodes.find(node);
    return found == nodes.end() ? nullptr : found->second.progress.get();
  }
};

}  // namespace draino::drain
