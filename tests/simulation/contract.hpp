#pragma once

#include <functional>
#include <string>
#include <vector>

#include "stage.hpp"

namespace draino::sim {

/// The cluster as someone knew it, and what the documented rules say of it. It shares no code with the service.
struct View {
  const Flags& flags;
  std::string installation;
  Instant now;
  /// By the clock of whoever has this view.
  WallTime wall;
  Objects<Node> nodes;
  Objects<Pod> pods;
  Objects<Namespace> namespaces;
  Objects<Lease> heartbeats;
  Objects<Deployment> deployments;
  Objects<Service> services;
  Objects<Budget> budgets;
  /// By namespace, the edit in force.
  std::map<std::string, const Edit*> edits;
  /// By namespace with no edit in force, that of a ConfigMap which was deleted a moment ago.
  std::map<std::string, const Edit*> lingering;

  /// Dry runs included.
  std::vector<const Policy*> policies() const;
  /// Null unless it is in force and may act.
  const Policy* policy(const std::string& id) const;
  bool grants(const std::string& ns, const Node& node) const;
  bool covers(const Policy& policy, const Node& node) const;
  /// A condition counts as older than it is by `headStart`.
  bool fires(const Policy& policy, const Node& node,
             const std::function<Duration(const Condition&)>& headStart = {}) const;
  /// For a fault.
  std::vector<const Policy*> firing(const Node& node) const;
  /// The policies beside the owner that the node's record names, and that still act on it.
  std::vector<const Policy*> othersAwaited(const Node& node) const;
  bool anotherNeverUncordons(const Node& node) const;

  /// Whether a roll or a request is, or may be, why the policy wants the node.
  bool plans(const Policy& policy, const Node& node) const;
  /// Empty if one of its actions is not granted.
  std::vector<std::string> ladderOf(const Policy& policy, const Node& node) const;
  bool isGrantedItsActions(const Policy& policy) const;

  bool paused(const Policy& policy) const;
  bool zoneIsUnwell(const Node& node) const;
  bool windowIsOpen(const Policy& policy) const;
  /// Names the limit that one more cordon would pass, given the other nodes that count as cordoned.
  std::string cordonLimit(const Policy& policy, const Node& node, const std::vector<const Node*>& cordoned) const;
  bool tenantIsAtCordonLimit(const Policy& policy, const std::vector<const Node*>& cordoned) const;
  std::string drainLimit(const Policy& policy, const std::vector<const Node*>& draining) const;

  /// Why `owner` may not evict the pod; empty if it may.
  std::string protection(const Policy& owner, const Node& node, const Pod& pod) const;
  Duration leastGracePeriod(const Policy& owner, const Node& node, const Pod& pod) const;
  std::vector<const Pod*> podsOn(const Node& node) const;
  /// Free CPUs on the nodes that take pods, less one for each pod that waits for the scheduler.
  int roomBeside(const Node& source) const;

  /// What its namespace's `workloads` says of the pod.
  OwnerRule ruleOf(const Pod& pod) const;
  const Deployment* deploymentOf(const Pod& pod) const;
  /// Why the pod goes in the ordinary way, whatever its keys say; empty if it can surge.
  std::string surgeObstacle(const Node& node, const Pod& pod) const;
  bool asksToSurge(const Node& node, const Pod& pod) const;
  bool surges(const Node& node, const Pod& pod) const;
  /// Whether a detached pod's replacement is available.
  bool isReplaced(const Pod& pod) const;
  bool budgetHoldsForEver(const Pod& pod) const;
  /// How long the pod has to answer, if it is to be asked.
  std::optional<Duration> handshakeOf(const Node& node, const Pod& pod) const;
  bool protectionsHaveExpired(const Node& node, Duration since = 0s) const;
};

/// Under `draino/ignore`, or being removed by an autoscaler.
bool isOffLimits(const Node& node);
/// The edits that may be in force, the likeliest first. Null stands for none.
std::vector<const Edit*> editsInForce(const ConfigMap* configMap);

/// Every view that the sender of a request may have acted on. They differ only in which edits had taken effect.
std::vector<View> viewsOf(const Stage& stage, const Sender& sender);
View trueView(const Stage& stage, Duration clockError);

}  // namespace draino::sim
