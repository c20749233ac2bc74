// The names that the service uses on Kubernetes objects.
#pragma once

#include <array>
#include <string_view>

/// The labels, annotations and conditions that the service reads and writes. All are public.
namespace draino::model::names {

inline constexpr std::string_view kState = "draino/state";
inline constexpr std::string_view kRecord = "draino/record";
inline constexpr std::string_view kIgnore = "draino/ignore";
inline constexpr std::string_view kDrainRetry = "draino/drain-retry";
inline constexpr std::string_view kLegacyConditions = "draino.planet.com/conditions";
inline constexpr std::string_view kRequest = "draino/request";
inline constexpr std::string_view kRelease = "draino/release";
inline constexpr std::string_view kDeadline = "draino/deadline";
inline constexpr std::string_view kHistory = "draino/history";
inline constexpr std::string_view kDone = "draino/done";
inline constexpr std::string_view kTurns = "draino/turns";
inline constexpr std::string_view kMarks = "draino/marks";
inline constexpr std::string_view kOutdatedTaint = "draino/outdated";
inline constexpr std::string_view kTaintedBy = "draino/tainted-by";

inline constexpr std::string_view kRepair = "draino/repair";
inline constexpr std::string_view kRemediationTimedOut = "remediation.medik8s.io/nhc-timed-out";
inline constexpr std::string_view kRemediationNode = "remediation.medik8s.io/node-name";

/// With the value `true`, these ask cluster-autoscaler and Karpenter to leave a node.
inline constexpr std::array<std::string_view, 2> kAutoscalerMarks{
    "cluster-autoscaler.kubernetes.io/scale-down-disabled", "karpenter.sh/do-not-disrupt"};
/// Those of them that the service has set, with commas between.
inline constexpr std::string_view kOwnAutoscalerMarks = "draino/autoscaler-marks";
inline constexpr std::string_view kClusterAutoscalerTaint = "ToBeDeletedByClusterAutoscaler";
inline constexpr std::string_view kKarpenterTaint = "karpenter.sh/disrupted";

inline constexpr std::string_view kDetached = "draino/detached";
inline constexpr std::string_view kEvictionRequested = "draino/eviction-requested";
inline constexpr std::string_view kEvictionDeadline = "draino/eviction-deadline";
inline constexpr std::string_view kEvictionReady = "draino/eviction-ready";

inline constexpr std::string_view kStatus = "draino/status";
inline constexpr std::string_view kLastAccepted = "draino/last-accepted";
inline constexpr std::string_view kQuestion = "draino/question";
inline constexpr std::string_view kAnswer = "draino/answer";
inline constexpr std::string_view kRollControl = "draino/roll-control";

inline constexpr std::string_view kAllowedNodes = "draino/allowed-nodes";
inline constexpr std::string_view kAllowedActions = "draino/allowed-actions";
inline constexpr std::string_view kMaxCordoned = "draino/max-cordoned";
inline constexpr std::string_view kPaused = "draino/paused";

inline constexpr std::string_view kHandover = "draino/handover";
inline constexpr std::string_view kFlags = "draino/flags";

inline constexpr std::string_view kDrainScheduled = "DrainScheduled";
inline constexpr std::string_view kDrainInProgress = "DrainInProgress";
inline constexpr std::string_view kDrained = "Drained";
inline constexpr std::string_view kConditionReason = "Draino";

inline constexpr std::string_view kControlPlane = "node-role.kubernetes.io/control-plane";
inline constexpr std::string_view kNoLoadBalancers = "node.kubernetes.io/exclude-from-external-load-balancers";
inline constexpr std::string_view kPodTemplateHash = "pod-template-hash";
inline constexpr std::string_view kZone = "topology.kubernetes.io/zone";
inline constexpr std::string_view kUnschedulableTaint = "node.kubernetes.io/unschedulable";

}  // namespace draino::model::names
