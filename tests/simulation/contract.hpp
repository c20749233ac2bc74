// The documented rules, applied to the cluster as someone knew it.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "stage.hpp"

namespace draino::sim {

struct CordonLimit {
  /// The reason's word.
  const char* why;
  const char* invariant;
};

/// The cluster as someone knew it, and what the documented rules say of it. It shares no code with the service.
struct View {
  const Stage& stage;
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
  /// By namespace. The platform's is under "".
  std::map<std::string, RollControl> controls;
  /// Only in the true view.
  StoredTurns stored;
  /// What the checks of this view have tested and skipped. It counts for the run only if they pass.
  mutable Tally tally;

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

  /// The kind of planned work for which the policy wants the node, if it covers it. Empty if there is none.
  std::string plannedWork(const Policy& policy, const Node& node,
                          const std::function<Duration(const Condition&)>& headStart = {}) const;
  /// For planned work, requests included.
  std::vector<const Policy*> planning(const Node& node) const;
  /// The policies that read the node's notice.
  std::vector<const Policy*> noticing(const Node& node) const;
  /// Whether the node is taken for a notice that may be short of time. A far one leaves no doubt.
  bool mayBeShortOfTime(const Node& node) const;
  /// Whether it joined after the policy had removed an outdated node, by the Lease as it stands.
  bool replacesOutdated(const Policy& policy, const Node& node) const;
  /// The same, by any Lease so far.
  bool mayReplaceOutdated(const Policy& policy, const Node& node) const;
  /// Empty if one of its actions is not granted.
  std::vector<std::string> ladderOf(const Policy& policy, const Node& node) const;
  bool isGranted(const std::string& ns, const std::vector<std::string>& actions) const;
  /// Whether a matching alert fires or Alertmanager is away, and has been so throughout.
  bool alertHolds(const Policy& policy, Duration forTheLast = 0s) const;

  /// Such a node holds one of the cluster's drain slots.
  bool isDraining(const Node& node) const;
  /// It drains or its action runs. Planned work and actions wait for both.
  bool isBusy(const Node& node) const;
  bool isBusyFor(const Policy& policy, const Node& node) const;
  /// Whether it is the policy with that id, or has taken its place on the node in the same namespace.
  bool carriesOn(const Policy& policy, const std::string& id, const Node& node) const;
  /// The policy that the record names, or under a new name the one of its namespace that has the action.
  const Policy* actorOn(const Node& node, const std::string& action) const;
  bool isPlannedBy(const Policy& policy, const Node& node) const;
  /// Whether it takes one of maxConcurrentDrains from any drain: it drains, or the action of planned work runs.
  bool holdsSlotOf(const Policy& policy, const Node& node) const;
  /// Whether it takes one from planned work that would take a further node.
  bool hasTurnOf(const Policy& policy, const Node& node) const;
  /// With all that the docs leave open, such as a request that waits for its drain or its action.
  bool mayHaveTurnOf(const Policy& policy, const Node& node) const;

  /// Whether the turn surely counts for the policy's work, and whether it may.
  bool countsFor(const Policy& policy, const Turn& turn, const Node& node) const;
  bool mayCountFor(const Policy& policy, const Turn& turn) const;
  /// Those on the node that surely count against the policy's maxFailed.
  std::vector<const Turn*> failuresOn(const Policy& policy, const Node& node) const;
  bool isHaltedBy(const Policy& policy, const std::vector<const Node*>& failed) const;
  bool mayBeHalted(const Policy& policy) const;
  /// A request for a node that has failed goes past the halt.
  bool triesAgain(const Policy& policy, const Node& node) const;
  int openTurnsOfGoneNodes(const Policy& policy) const;
  /// Whether an earlier turn of the node's keeps the policy from giving it another.
  bool awaitsLastTurn(const Policy& policy, const Node& node) const;
  /// Whether a turn of the policy's would be the node's second in that work.
  bool hasHadTurn(const Policy& policy, const Node& node, const std::string& work) const;
  bool rollIsPaused(const Policy& policy) const;
  /// The other policies whose windows and limits bind the planned work.
  std::vector<const Policy*> ownersOf(const Policy& policy, const Node& node) const;
  /// Null if no pod that the node keeps anyway, such as a DaemonSet's, is protected from an action.
  const Pod* protectedInPlace(const Policy& owner, const Node& node) const;
  bool paused(const Policy& policy) const;
  bool zoneIsUnwell(const Node& node) const;
  bool windowIsOpen(const Policy& policy) const;
  /// The limits that one more cordon would pass, given the other nodes that count as cordoned.
  std::vector<CordonLimit> cordonLimits(const Policy& policy, const Node& node,
                                        const std::vector<const Node*>& cordoned) const;
  bool isAtCordonLimit(const Policy& policy, const std::vector<const Node*>& cordoned) const;
  bool tenantIsAtCordonLimit(const Policy& policy, const std::vector<const Node*>& cordoned) const;
  bool tenantIsAtDrainLimit(const Policy& policy, const std::vector<const Node*>& draining) const;
  /// Whether planned work must leave what is free to faults.
  bool isLastCordonSlot(std::ptrdiff_t used) const;
  bool isLastDrainSlot(std::ptrdiff_t used) const;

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
  /// Whether the node's planned work minds the pod's workload.
  bool keepsUp(const Node& node, const Pod& pod) const;
  /// Whether planned work may surge it with no key.
  bool maySurgeByDefault(const Node& node, const Pod& pod) const;
  /// Whether a pod of its workload is missing, or not Ready.
  bool isShort(const Pod& pod) const;
  /// Whether a detached pod's replacement is available.
  bool isReplaced(const Pod& pod) const;
  bool budgetHoldsForEver(const Pod& pod) const;
  /// How long the pod has to answer, if it is to be asked.
  std::optional<Duration> handshakeOf(const Node& node, const Pod& pod) const;
  bool protectionsHaveExpired(const Node& node, Duration since = 0s) const;
};

/// Its `afterDrain` or `then`, granted or not.
std::vector<std::string> actionsNamed(const Policy& policy, const Node& node);
/// Cordoned, or being removed by an autoscaler.
bool isLeavingService(const Node& node);
/// Under `draino/ignore`, or being removed by an autoscaler.
bool isOffLimits(const Node& node);
/// The edits that may be in force, the likeliest first. Null stands for none.
std::vector<const Edit*> editsInForce(const ConfigMap* configMap);

/// Every view that the sender of a request may have acted on. They differ only in which edits had taken effect.
std::vector<View> viewsOf(const Stage& stage, const Sender& sender);
View trueView(const Stage& stage, Duration clockError);

}  // namespace draino::sim
