// What the service stores so that a new leader can carry on.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "draino/model/time.hpp"

namespace draino::model {

/// How far a node's drain has got. AwaitingOwners has given up its slot while it waits for the pods' owners.
enum class NodeState : std::uint8_t { Cordoned, Draining, Blocked, Drained, Incomplete, Overridden, AwaitingOwners };

/// The value of the label `draino/state`. That of AwaitingOwners is `cordoned`, and the record's step tells them apart.
std::string_view toString(NodeState state);
std::optional<NodeState> parseNodeState(std::string_view text);

/// The values of a record's `step`.
inline constexpr std::string_view kAwaitingOwners = "awaitingOwners";
inline constexpr std::string_view kRepairing = "repairing";
inline constexpr std::string_view kRepaired = "repaired";
inline constexpr std::string_view kFailed = "failed";
inline constexpr std::string_view kQuarantined = "quarantined";

/// The values of a repair's `stage`. The core's table of transitions says which follows which.
namespace stages {
inline constexpr std::string_view kRunning = "running";
/// The action may not run now, so its marks are off. An agent may have seen them all the same.
inline constexpr std::string_view kWithdrawn = "withdrawn";
/// The last action did not work, and the next has yet to start.
inline constexpr std::string_view kEscalating = "escalating";
inline constexpr std::string_view kSucceeded = "succeeded";
inline constexpr std::string_view kFailed = "failed";
}  // namespace stages

/// How far the actions of afterDrain have got in one cordon.
struct Repair {
  /// Those that have started, in order. The other fields are about the last.
  std::vector<std::string> actions;
  std::string stage{stages::kRunning};
  WallTime startedAt;
  /// The node's, at the start.
  std::string bootId;
  std::string versions;
  /// The keys of the annotations that the action has set.
  std::vector<std::string> annotations;
  /// The node was unwell at the start, so its being well means something.
  bool sawUnwell = false;
  bool wasReady = false;
  std::optional<WallTime> withdrawnAt;
  /// The remediation was seen to exist, and is not to be made again.
  bool created = false;
  /// Why it did not work.
  std::string problem;

  bool operator==(const Repair&) const = default;
};

/// The annotation `draino/record`: all that a new leader needs to carry on with a node.
struct Record {
  /// The writer's --leader-election-token-name.
  std::string installation;
  /// The owning policy's id.
  std::string policy;
  NodeState state = NodeState::Cordoned;
  /// False if the cordon is someone else's, and so is never lifted.
  bool ownCordon = false;
  /// The cordon was left by planetlabs/draino.
  bool adopted = false;
  WallTime cordonedAt;
  /// The triggers that fired, as a policy would spell them.
  std::vector<std::string> triggers;
  /// The longest duration among the triggers that fired: the default of uncordonAfter.
  Duration longestTrigger{};
  /// Other policies that have owned the node or fired on it, and whose uncordonAfter therefore counts too.
  std::vector<std::string> otherPolicies;
  /// This node's cordons in the hour up to cordonedAt, this one included.
  int recentCordons = 1;
  std::optional<WallTime> drainStartedAt;
  /// UIDs of the pods that tolerated the cordon when the drain started. Any other that does has come back since.
  std::vector<std::string> toleratingPods;
  std::optional<WallTime> blockedAt;
  int timesBlocked = 0;
  /// The writer's --namespace. Empty in a record of a release that did not store it.
  std::string installationNamespace;
  /// Finer progress within the state, such as kAwaitingOwners. Usually empty.
  std::string step;
  /// By pod UID, when this drain asked for the pod's handshake. It is kept here because no tenant can write here.
  std::map<std::string, WallTime> askedAt;
  /// The cordon is for planned work, and not for a fault.
  bool planned = false;
  /// The keys that `draino/done` gains when the node has had its turn.
  std::vector<std::string> work;
  /// The id of the request that the cordon is for.
  std::string request;
  /// The provider's notice that the cordon is for.
  std::string notice;
  /// The deadline that was taken for a notice which gives no time.
  std::optional<WallTime> assumedDeadline;
  std::optional<Repair> repair;
  bool quarantined = false;
  /// The tenant's policy that had quarantined the node before the platform took it. It gets the node back.
  std::string quarantinedFor;
  /// The cordon counts among the platform's faults, whoever has it now.
  bool platformFault = false;
  /// The service has set the label that keeps load balancers away, and must remove it.
  bool excludedFromLoadBalancers = false;
  /// When it did, if loadBalancerDelay is to count from then.
  std::optional<WallTime> excludedAt;
  /// How many pods occupied the node when the drain started, for the history.
  int podsAtStart = 0;
  /// The id of the turn that the node shares with the other nodes of its gangs. Usually empty.
  std::string gangTurn;
  /// The patch that took it for that turn removed draino/drain-retry, which lets a gang restart a second time.
  bool takenOnRetry = false;
  /// In AwaitingOwners: it waits for jobs to finish.
  bool awaitsJobs = false;

  bool isAt(std::string_view stage) const { return repair && repair->stage == stage; }
  /// The platform's uncordonAfter, or another policy's quarantine, has yet to have its say.
  bool isAlsoKeptByOthers() const {
    return !quarantinedFor.empty() || std::ranges::count(otherPolicies, "platform") > 0;
  }
  /// An agent may be at work on the node.
  bool isActing() const { return isAt(stages::kRunning) || isAt(stages::kWithdrawn); }
  /// An action has started, and none has worked.
  bool awaitsRepair() const { return repair && repair->stage != stages::kSucceeded; }

  bool operator==(const Record&) const = default;
};

}  // namespace draino::model
