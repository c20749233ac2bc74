// The table of reasons: why a node is as it is, and what to do about that.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "draino/drain/enum_set.hpp"

namespace draino::drain {

/// Why a node is as it is. Each has a row in kReasons.
enum class Why : std::uint8_t {
  Healthy,
  TriggerPending,
  Writing,
  WriteFailed,
  DryRun,
  Ignored,
  Autoscaler,
  ForeignRecord,
  DamagedRecord,
  DamagedRequest,
  DamagedDeadline,
  Paused,
  Breaker,
  Window,
  WorkloadWindow,
  Replacements,
  NoRoomYet,
  NewNode,
  LatePods,
  Capacity,
  PodsStay,
  SameTurn,
  GoesLater,
  GangHeld,
  GangRestarted,
  NotReady,
  ActionRefused,
  OutdatedReplacement,
  DamagedDone,
  Postponed,
  Unsettled,
  PodsUnderAction,
  MaintenanceLease,
  AwaitingLease,
  LoadBalancers,
  RollPaused,
  OwnersWindow,
  OwnersLimit,
  Alerts,
  AskingAlertmanager,
  NoAlertmanager,
  Halted,
  After,
  Canary,
  Wave,
  Soak,
  ControlPlane,
  ClusterCordons,
  NamespaceCordons,
  PolicyCordons,
  ClusterDrains,
  NamespaceDrains,
  PolicyDrains,
  DrainBuffer,
  LastSlot,
  FaultsFirst,
  CordonOnly,
  Evicting,
  AwaitingOwners,
  AwaitingJobs,
  AwaitingGang,
  Blocked,
  Drained,
  Incomplete,
  Repairing,
  RepairFailed,
  Settling,
  TurnFailed,
  Quarantined,
  Overridden,
  Recovering,
  Orphaned,
};

enum class ReasonKind : std::uint8_t {
  /// Nothing is to be done now.
  Idle,
  /// The service would act, but does not write.
  Unable,
  /// No policy may touch the node.
  HandsOff,
  /// Holds the node until something is mended.
  Gate,
  /// Holds the node until a time.
  TimedGate,
  CordonLimit,
  /// Holds the node until another drain has ended, or has been under way for long enough.
  DrainLimit,
  /// The node's drain has begun.
  Drain,
};

enum class Trait : std::uint8_t {
  /// Neither time nor the service ends it, so it is a problem for the policy's owner.
  NeedsOwner,
  /// The same, where no tenant can mend it.
  NeedsPlatform,
  /// The problem is that of the pods that it names.
  AboutPods,
  /// Waiting will not serve a request, so `drainoctl drain` gives up.
  FailsRequest,
  /// It holds a node, but comes and goes by itself, and is worth no event.
  Quiet,
  /// The drain is getting on.
  Evicts,
  /// A plan shows the node as held, even if it would be cordoned first.
  Stalls,
};

/// All that there is to say of a reason.
struct ReasonInfo {
  Why why;
  /// As logs, JSON and the metric label `reason` show it. It is public.
  std::string_view word;
  ReasonKind kind;
  std::string_view meaning;
  std::string_view advice;
  EnumSet<Trait> traits;
  /// What mends it, for a shell, with the fields {node}, {ns} and {resume}. Empty if no one command does.
  std::string_view command;
};

/// A test compares this with the table in docs/safety.md.
inline constexpr auto kReasons = [] {
  using enum ReasonKind;
  using enum Trait;
  constexpr std::string_view kDescribe = "kubectl describe node {node}";
  constexpr std::string_view kResume = "{resume}";
  constexpr std::string_view kRelease = "drainoctl release {node}";
  return std::to_array<ReasonInfo>({
      {Why::Healthy, "healthy", Idle, "No trigger fires", "Nothing"},
      {Why::TriggerPending, "trigger-pending", Idle, "A trigger has neither fired nor cleared",
       "Wait, or mend whatever leaves the condition Unknown"},
      {Why::Writing, "writing", Idle, "A patch of the node is on its way", "Nothing"},
      {Why::WriteFailed,
       "write-failed",
       Unable,
       "The API server did not take the patch",
       "Mend the cause that it names. The patch is tried again",
       {NeedsPlatform, Quiet}},
      {Why::DryRun, "dry-run", Unable, "The policy is a dry run", "Turn dryRun off to let it act", {FailsRequest}},
      {Why::Ignored,
       "ignored",
       HandsOff,
       "The node has draino/ignore=true",
       "Remove that to hand the node back",
       {FailsRequest}},
      {Why::Autoscaler, "autoscaler", HandsOff, "An autoscaler is removing the node", "Nothing", {FailsRequest}},
      {Why::ForeignRecord,
       "foreign-record",
       HandsOff,
       "Another installation has the node",
       "Ask that installation",
       {FailsRequest}},
      {Why::DamagedRecord,
       "damaged-record",
       HandsOff,
       "draino/record cannot be read",
       "Remove it and draino.planet.com/conditions. Any cordon then counts as yours",
       {NeedsPlatform, FailsRequest},
       "kubectl annotate node {node} draino/record- draino.planet.com/conditions-"},
      {Why::DamagedRequest,
       "damaged-request",
       Unable,
       "draino/request cannot be read",
       "Write it again, or remove it",
       {NeedsPlatform},
       "kubectl annotate node {node} draino/request-"},
      {Why::DamagedDeadline,
       "damaged-deadline",
       Unable,
       "The time of the node's deadline cannot be read",
       "Write it again, or remove it",
       {NeedsPlatform},
       kDescribe},
      {Why::Paused,
       "paused",
       Gate,
       "A Namespace has draino/paused",
       "Remove that annotation",
       {NeedsPlatform},
       "kubectl annotate namespace {ns} draino/paused-"},
      {Why::Breaker,
       "breaker",
       Gate,
       "Too many nodes of the zone are unwell",
       "Mend the zone. Draining would only move pods between failing nodes",
       {NeedsPlatform}},
      {Why::Window, "window", TimedGate, "No window of the policy is open", "Wait, or add a window"},
      {Why::WorkloadWindow, "workload-window", TimedGate, "No window of a pod's workloads entry is open",
       "Wait, or ask the pod's owner for a window"},
      {Why::Replacements, "replacements", TimedGate, "Other nodes' drains have taken what its pods' budgets allow",
       "Nothing"},
      {Why::NoRoomYet, "no-room-yet", TimedGate, "Not every pod is known to fit elsewhere, so the node goes alone",
       "Wait, or add a node"},
      {Why::NewNode, "new-node", TimedGate, "An outdated node has joined in the last seconds", "Nothing"},
      {Why::LatePods, "late-pods", TimedGate, "Pods keep arriving on the drained node", "Find what binds them to it"},
      {Why::Capacity,
       "capacity",
       Gate,
       "Not every pod is known to fit elsewhere",
       "Add a node, or use capacityCheck: prefer",
       {NeedsOwner, AboutPods, Stalls}},
      {Why::PodsStay,
       "pods-stay",
       Gate,
       "A planned drain would leave pods behind",
       "Move the named pods yourself, or lift what keeps them",
       {NeedsOwner, AboutPods, FailsRequest}},
      {Why::SameTurn, "same-turn", Gate, "A node that must leave service with this one is held", "Mend what it names"},
      {Why::GoesLater,
       "goes-later",
       TimedGate,
       "The node has jobs or a gang, and other nodes go first",
       "Nothing",
       {Quiet}},
      {Why::GangHeld,
       "gang-held",
       Gate,
       "The node's gang cannot move in one go",
       "Raise the limit that it names, or set gang: false under workloads",
       {NeedsOwner}},
      {Why::GangRestarted,
       "gang-restarted",
       Gate,
       "The roll has restarted the node's gang once already",
       "Wait for the gang to end, or allow one more restart with draino/drain-retry=true",
       {NeedsOwner},
       "kubectl annotate node {node} draino/drain-retry=true"},
      {Why::NotReady,
       "not-ready",
       Gate,
       "Planned work waits for the node to be Ready",
       "Mend the node",
       {NeedsOwner},
       kDescribe},
      {Why::ActionRefused,
       "action-refused",
       Gate,
       "An action is unknown, not granted, or lacks a right",
       "Mend what the reason names",
       {NeedsOwner, FailsRequest}},
      {Why::OutdatedReplacement,
       "outdated-replacement",
       Gate,
       "The node may replace an outdated one, and is outdated too",
       "Mend the machine image, and then start a roll",
       {NeedsOwner},
       kDescribe},
      {Why::DamagedDone,
       "damaged-done",
       Gate,
       "draino/done cannot be read",
       "Remove it. The node then has its turn again",
       {NeedsPlatform},
       "kubectl annotate node {node} draino/done-"},
      {Why::Postponed,
       "postponed",
       Gate,
       "The node's planned drain was stuck, and has given up its turn",
       "Mend what each named pod waits for. The node is tried again",
       {NeedsOwner, AboutPods, Stalls}},
      {Why::Unsettled, "unsettled", TimedGate, "The node's last turn has not settled", "Nothing", {Quiet}},
      {Why::PodsUnderAction,
       "pods-under-action",
       Gate,
       "The action would harm a pod that is still on the node",
       "Wait for the named pods, or lift what protects them",
       {NeedsOwner, AboutPods}},
      {Why::MaintenanceLease, "maintenance-lease", Gate, "Another operator holds the node's maintenance Lease",
       "Wait, or end that operator's work on the node"},
      {Why::AwaitingLease,
       "awaiting-lease",
       TimedGate,
       "The node's maintenance Lease is being read or taken",
       "Nothing",
       {Quiet}},
      {Why::LoadBalancers,
       "load-balancers",
       TimedGate,
       "Load balancers are given time to drop the node",
       "Wait, or shorten loadBalancerDelay",
       {Quiet}},
      {Why::RollPaused,
       "roll-paused",
       Gate,
       "The policy's planned work is paused",
       "drainoctl roll resume",
       {NeedsOwner},
       kResume},
      {Why::OwnersWindow, "owners-window", TimedGate, "No window of another policy that selects the node is open",
       "Wait, or ask the pool's owner for a window"},
      {Why::OwnersLimit, "owners-limit", DrainLimit, "A policy that selects the node is at a limit of its own",
       "Wait, or ask the pool's owner to raise it"},
      {Why::Alerts, "alerts", Gate, "An alert matches holdOnAlerts", "Mend its cause, or silence it", {NeedsOwner}},
      {Why::AskingAlertmanager, "asking-alertmanager", TimedGate, "Alertmanager is being asked", "Nothing", {Quiet}},
      {Why::NoAlertmanager,
       "no-alertmanager",
       Gate,
       "Alertmanager cannot be asked, or has only just started",
       "Check that it runs, and that --alertmanager-url names it",
       {NeedsPlatform}},
      {Why::Halted,
       "halted",
       Gate,
       "Planned work is halted by a turn that failed",
       "Look at the node that it names, and then drainoctl roll resume",
       {NeedsOwner, FailsRequest},
       kResume},
      {Why::After, "after", TimedGate, "The roll of a policy in after is not complete",
       "Wait, or mend what holds that roll"},
      {Why::Canary, "canary", DrainLimit, "The canary has not settled", "Nothing"},
      {Why::Wave, "wave", DrainLimit, "Another wave is out", "Nothing"},
      {Why::Soak, "soak", DrainLimit, "The canary or the last wave has not been well for long enough",
       "Wait, or shorten soak"},
      {Why::ControlPlane,
       "control-plane",
       CordonLimit,
       "Another control-plane node is out of service",
       "Mend that node first",
       {NeedsPlatform}},
      {Why::ClusterCordons,
       "cluster-cordons",
       CordonLimit,
       "The cluster is at its limit of cordons",
       "Look for a common cause before you raise --cluster-max-cordoned",
       {NeedsPlatform}},
      {Why::NamespaceCordons,
       "namespace-cordons",
       CordonLimit,
       "The namespace is at its limit of cordons",
       "Look for a common cause before you raise draino/max-cordoned",
       {NeedsPlatform}},
      {Why::PolicyCordons,
       "policy-cordons",
       CordonLimit,
       "The policy is at its limit of cordons",
       "Look for a common cause before you raise maxCordoned",
       {NeedsOwner}},
      {Why::ClusterDrains, "cluster-drains", DrainLimit, "Every drain slot is taken",
       "Wait, or raise --cluster-max-concurrent-drains"},
      {Why::NamespaceDrains, "namespace-drains", DrainLimit, "The namespace holds half of the drain slots", "Wait"},
      {Why::PolicyDrains, "policy-drains", DrainLimit, "The policy is at its limit of drains",
       "Wait, or raise maxConcurrentDrains"},
      {Why::DrainBuffer, "drain-buffer", DrainLimit, "The policy's last drain began too lately",
       "Wait, or shorten drainBuffer"},
      {Why::LastSlot, "last-slot", DrainLimit, "Planned work leaves the cluster's last slot to faults",
       "Wait, or raise the limit that it names"},
      {Why::FaultsFirst, "faults-first", DrainLimit, "A node is being cordoned for a fault", "Nothing"},
      {Why::CordonOnly, "cordon-only", Idle, "The policy has skipDrain", "Nothing", {FailsRequest}},
      {Why::Evicting, "evicting", Drain, "Pods are being evicted", "Nothing. kubectl uncordon stops it", {Evicts}},
      {Why::AwaitingOwners,
       "awaiting-owners",
       Drain,
       "The drain only waits for pods' owners, and has given up its slot",
       "Nothing. It goes on by itself",
       {Evicts}},
      {Why::AwaitingJobs,
       "awaiting-jobs",
       Drain,
       "The node is cordoned, and its jobs have time left to finish",
       "Nothing. They are evicted at their deadline",
       {Evicts}},
      {Why::AwaitingGang,
       "awaiting-gang",
       Drain,
       "The node is cordoned, and waits until its whole gang can go",
       "Nothing. It goes on by itself, or gives up its turn",
       {Evicts}},
      {Why::Blocked,
       "blocked",
       Drain,
       "The drain makes no progress",
       "Mend what each named pod waits for",
       {NeedsOwner, AboutPods, Stalls}},
      {Why::Drained, "drained", Drain, "The node is empty",
       "Repair or replace the machine. If the trigger clears, the cordon is lifted"},
      {Why::Incomplete,
       "incomplete",
       Drain,
       "Pods are left that may not be evicted",
       "Move the named pods yourself, or lift the named protection",
       {NeedsOwner, AboutPods}},
      {Why::Repairing, "repairing", Drain, "An action is running", "Nothing. drainoctl release stops it"},
      {Why::RepairFailed,
       "repair-failed",
       Drain,
       "No action has worked",
       "Mend or replace the machine, and then drainoctl release it",
       {NeedsOwner},
       kRelease},
      {Why::Settling, "settling", Idle, "The node has had its action, and not all is well yet",
       "Nothing. It fails after settleTimeout"},
      {Why::TurnFailed,
       "turn-failed",
       Idle,
       "All was not well after the node's turn",
       "Find out whether the patch is the cause, and then drainoctl roll resume",
       {NeedsOwner},
       kResume},
      {Why::Quarantined,
       "quarantined",
       Drain,
       "The node has failed too often",
       "Mend or replace the machine, and then drainoctl release it",
       {NeedsOwner},
       kRelease},
      {Why::Overridden,
       "overridden",
       Idle,
       "Someone uncordoned the node",
       "Nothing. To hand it back, annotate it draino/drain-retry=true",
       {NeedsOwner},
       "kubectl annotate node {node} draino/drain-retry=true"},
      {Why::Recovering, "recovering", Idle, "The trigger has cleared, and the uncordon waits",
       "Wait, or uncordon it yourself"},
      {Why::Orphaned, "orphaned", Idle, "Its policy is gone", "Nothing. It is released after a minute"},
  });
}();

constexpr const ReasonInfo& infoOf(Why why) {
  return kReasons.at(static_cast<std::size_t>(std::ranges::find(kReasons, why, &ReasonInfo::why) - kReasons.begin()));
}

/// Null for a word that a later release has added.
constexpr const ReasonInfo* reasonNamed(std::string_view word) {
  const auto* found = std::ranges::find(kReasons, word, &ReasonInfo::word);
  return found == kReasons.end() ? nullptr : found;
}

constexpr bool hasTrait(Why why, Trait trait) {
  return infoOf(why).traits.has(trait);
}

constexpr std::string_view toString(Why why) {
  return infoOf(why).word;
}

constexpr bool isOfKind(Why why, EnumSet<ReasonKind> kinds) {
  return kinds.has(infoOf(why).kind);
}

/// A cordon, a drain or an action is due, and waits at a gate or a limit.
constexpr bool isWaiting(Why why) {
  using enum ReasonKind;
  return isOfKind(why, {Gate, TimedGate, CordonLimit, DrainLimit});
}

/// A triggered node is being held back, by anything.
constexpr bool isHold(Why why) {
  return isWaiting(why) || isOfKind(why, {ReasonKind::Unable, ReasonKind::HandsOff});
}

struct Reason {
  Why why = Why::Healthy;
  /// For people only. It names no pod, and no node outside the grant, so the policy's tenant may read it. It stays
  /// the same while the cause does: it gives limits and points in time, never a live count or a time left.
  std::string text;

  bool operator==(const Reason&) const = default;
};

}  // namespace draino::drain
