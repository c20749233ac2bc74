// What the engine tells of nodes, policies and the cluster.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "draino/capacity/placement.hpp"
#include "draino/drain/obstacle.hpp"
#include "draino/drain/reason.hpp"
#include "draino/drain/roll_report.hpp"
#include "draino/model/record.hpp"
#include "draino/model/request.hpp"

namespace draino::drain {

enum class PodAction : std::uint8_t { Evict, Wait, Leave };

std::string_view toString(PodAction action);

struct PodReport {
  std::string ns;
  std::string name;
  PodAction action = PodAction::Leave;
  std::string reason;
  std::chrono::seconds gracePeriod{};
  /// False for DaemonSet, mirror and finished pods, which a drained node may still hold.
  bool occupies = true;
  /// Set if the reason is that the pod has nowhere to go.
  std::optional<capacity::Shortfall> shortfall;
  /// The reason quotes a protectedPods rule of another tenant than the pod's.
  bool quotesNeighbour = false;
  /// Set if the pod's constraints can single out nodes, so that its shortfall would confirm a guess about them. It is
  /// the reason as far as the nodes of the owner's grant go.
  std::optional<std::string> reasonInGrant;
  Obstacle obstacle;

  bool operator==(const PodReport&) const = default;
};

struct NodeReport {
  std::string name;
  /// The policy that owns the node, or would. Empty if there is none.
  std::string policy;
  /// Empty if the node has no record of this installation's.
  std::optional<model::NodeState> state;
  Reason reason;
  /// The owner's triggers that fire.
  std::vector<std::string> triggers;
  /// Every policy whose triggers fire.
  std::vector<std::string> triggered;
  /// The pods that the reason is about.
  std::vector<PodReport> pods;
  /// The node is `incomplete`, and its drain is not over: it waits for one of the pods.
  bool awaitsPods = false;
  /// The record's finer progress, if it has any.
  std::string step;
  /// It is taken for planned work, or waits to be.
  bool planned = false;
  model::WallTime createdAt;
  /// The policy's afterDrain, if that may run.
  std::vector<std::string> actions;
  /// It is draining again after it was blocked.
  bool retrying = false;
  /// That work is a provider's notice.
  bool notice = false;

  /// The state, or `held`, or `uncordoned` for a node whose turn has yet to settle or has failed.
  std::string_view stateName() const;
  /// The reason with its pods. For a tenant, other namespaces' pods are only counted.
  std::string describe(std::optional<std::string_view> tenant = std::nullopt) const;
  bool operator==(const NodeReport&) const = default;
};

/// A limit, by the counts that the gates go by.
struct Limit {
  std::size_t used = 0;
  std::size_t most = 0;

  bool operator==(const Limit&) const = default;
};

/// Of one policy in a TenantReport.
inline constexpr std::size_t kMostListedNodes = 50;
/// Ends the error about an action, which unlike any other does not keep the text out of force.
inline constexpr std::string_view kRestIsInForce = ". No action runs, but the rest of the policy is in force";

/// Ends the reason of a node that planned work has emptied, and for which it has no action.
inline constexpr std::string_view kUntilRelease = "stays so until drainoctl release";

/// Whether a node that planned work has drained keeps the next one waiting. Whoever requested a drain knows of it.
inline bool waitsForRelease(const std::string& policy, std::string_view reason) {
  return reason.ends_with(kUntilRelease) && !model::isRequestPolicy(policy);
}

struct PolicyReport {
  std::string id;
  std::string name;
  std::size_t selectedNodes = 0;
  /// The cluster's nodes that the grant leaves out. It does not depend on the policy, so it confirms no guess.
  std::size_t outsideGrant = 0;
  Limit cordons;
  Limit drains;
  /// The selected nodes that it owns or is triggered on, the most urgent first, and how many more there are.
  std::vector<NodeReport> nodes;
  std::size_t moreNodes = 0;
  /// Empty without a roll, or until that has begun.
  std::optional<RollReport> roll;
  /// In place of `roll`, for other planned work, while that has nodes left, is paused or has failures.
  std::optional<RollReport> plannedWork;
  /// What keeps it from recycling a pod that is due, if anything does.
  std::string recycling;

  bool operator==(const PolicyReport&) const = default;
};

/// One of a tenant's pods on a node that is being emptied, in words that the tenant may read.
struct OwnedPod {
  std::string name;
  std::string node;
  PodAction action = PodAction::Leave;
  std::string reason;
  /// It keeps the node from being drained.
  bool blocking = false;
  Obstacle obstacle;

  bool operator==(const OwnedPod&) const = default;
};

struct TenantReport {
  /// What an admin must mend: a missing grant, or a Namespace annotation that cannot be read.
  std::vector<std::string> problems;
  std::vector<PolicyReport> policies;
  /// Blocking ones first, up to a limit.
  std::vector<OwnedPod> pods;
  std::size_t morePods = 0;
  /// The actions that its policies name, and may not run.
  std::vector<std::string> errors;
  /// The nodes for which it has asked a drain.
  std::vector<NodeReport> requests;
  /// Likewise for its requests, or for the platform those of admins, while they are paused or have failures.
  std::optional<RollReport> requestWork;
  /// The Namespace whose draino/paused holds its work: the service's or its own.
  std::string pausedBy;

  bool operator==(const TenantReport&) const = default;
};

struct ClusterReport {
  std::size_t nodes = 0;
  Limit cordons;
  Limit drains;
  bool paused = false;
  std::vector<std::string> trippedZones;
  /// Set while a control-plane node is gone and not replaced: the id by which the platform excuses that.
  std::string controlPlaneExcuse;

  bool operator==(const ClusterReport&) const = default;
};

/// A workload that will have no ready pod for a time.
struct Outage {
  std::string ns;
  /// Such as `Deployment/api`.
  std::string workload;
  /// With the setting that avoids it, if any does.
  std::string cause;

  auto operator<=>(const Outage&) const = default;
};

/// What a drain of one node would do.
struct DrainPlan {
  /// Those to evict first, in order. The reason of one to evict names any budget that would refuse or delay it.
  std::vector<PodReport> pods;
  /// Of the pods that need room elsewhere.
  capacity::Placement placement;
  /// A budget would refuse a pod as things stand, and not just make it wait for another that this service evicts.
  bool refusedByBudget = false;
  /// The same for a pod with no budget, whose workload cannot spare it.
  bool notSpared = false;
  /// It does not start until its pods are known to fit elsewhere.
  bool needsRoom = false;
  /// It starts without that, but ends only once there is more room.
  bool needsNewNode = false;
  std::vector<Outage> outages;
  /// The policy has skipDrain, so no pod is placed.
  bool skipped = false;
  /// In a plan for a tenant, which lists only its own pods.
  std::size_t otherPodsStaying = 0;
};

/// The text with the pods that it is about. For a tenant, other namespaces' pods are only counted.
std::string describeWithPods(const Reason& reason, const std::vector<PodReport>& pods,
                             std::optional<std::string_view> tenant);

/// The namespace of a policy's id; empty for the platform's.
std::string_view tenantOf(std::string_view policyId);

}  // namespace draino::drain
