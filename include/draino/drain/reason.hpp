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
  Paused,
  Breaker,
  Window,
  WorkloadWindow,
  NewNode,
  LatePods,
  Capacity,
  PodsStay,
  NotReady,
  ActionRefused,
  OutdatedReplacement,
  DamagedDone,
  Alerts,
  AskingAlertmanager,
  NoAlertmanager,
  Halted,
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
  Blocked,
  Drained,
  Incomplete,
  Repairing,
  RepairFailed,
  Quarantined,
  Overridden,
  Recovering,
  Orphaned,
};

/// All that code may ask about a reason, besides which one it is.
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

struct ReasonInfo {
  Why why;
  /// As logs, JSON and the metric label `reason` show it. It is public.
  std::string_view word;
  ReasonKind kind;
  std::string_view meaning;
  std::string_view advice;
};

/// A test compares this with the table in docs/safety.md.
inline constexpr auto kReasons = std::to_array<ReasonInfo>({
    {Why::Healthy, "healthy", ReasonKind::Idle, "No trigger fires", "Nothing"},
    {Why::TriggerPending, "trigger-pending", ReasonKind::Idle, "A trigger has neither fired nor cleared",
     "Wait, or mend whatever leaves the condition Unknown"},
    {Why::Writing, "writing", ReasonKind::Idle, "A patch of the node is on its way", "Nothing"},
    {Why::WriteFailed, "write-failed", ReasonKind::Unable, "The API server did not take the patch",
     "Mend the cause that it names. The patch is tried again"},
    {Why::DryRun, "dry-run", ReasonKind::Unable, "The policy is a dry run", "Turn dryRun off to let it act"},
    {Why::Ignored, "ignored", ReasonKind::HandsOff, "The node has draino/ignore=true",
     "Remove that to hand the node back"},
    {Why::Autoscaler, "autoscaler", ReasonKind::HandsOff, "An autoscaler is removing the node", "Nothing"},
    {Why::ForeignRecord, "foreign-record", ReasonKind::HandsOff, "Another installation has the node",
     "Ask that installation"},
    {Why::DamagedRecord, "damaged-record", ReasonKind::HandsOff, "draino/record cannot be read",
     "Remove it and draino.planet.com/conditions. Any cordon then counts as yours"},
    {Why::DamagedRequest, "damaged-request", ReasonKind::Unable, "draino/request cannot be read",
     "Write it again, or remove it"},
    {Why::Paused, "paused", ReasonKind::Gate, "A Namespace has draino/paused", "Remove that annotation"},
    {Why::Breaker, "breaker", ReasonKind::Gate, "Too many nodes of the zone are unwell",
     "Mend the zone. Draining would only move pods between failing nodes"},
    {Why::Window, "window", ReasonKind::TimedGate, "No window of the policy is open", "Wait, or add a window"},
    {Why::WorkloadWindow, "workload-window", ReasonKind::TimedGate, "No window of a pod's workloads entry is open",
     "Wait, or ask the pod's owner for a window"},
    {Why::NewNode, "new-node", ReasonKind::TimedGate, "An outdated node has joined in the last seconds", "Nothing"},
    {Why::LatePods, "late-pods", ReasonKind::TimedGate, "Pods keep arriving on the drained node",
     "Find what binds them to it"},
    {Why::Capacity, "capacity", ReasonKind::Gate, "Not every pod is known to fit elsewhere",
     "Add a node, or use capacityCheck: prefer"},
    {Why::PodsStay, "pods-stay", ReasonKind::Gate, "A planned drain would leave pods behind",
     "Move the named pods yourself, or lift what keeps them"},
    {Why::NotReady, "not-ready", ReasonKind::Gate, "Planned work waits for the node to be Ready", "Mend the node"},
    {Why::ActionRefused, "action-refused", ReasonKind::Gate, "An action is unknown, not granted, or lacks a right",
     "Mend what the reason names"},
    {Why::OutdatedReplacement, "outdated-replacement", ReasonKind::Gate,
     "The node may replace an outdated one, and is outdated too", "Mend the machine image, and then start a roll"},
    {Why::DamagedDone, "damaged-done", ReasonKind::Gate, "draino/done cannot be read",
     "Remove it. The node then has its turn again"},
    {Why::Alerts, "alerts", ReasonKind::Gate, "An alert matches holdOnAlerts", "Mend its cause, or silence it"},
    {Why::AskingAlertmanager, "asking-alertmanager", ReasonKind::TimedGate, "Alertmanager is being asked", "Nothing"},
    {Why::NoAlertmanager, "no-alertmanager", ReasonKind::Gate, "Alertmanager cannot be asked",
     "Check that it runs, and that --alertmanager-url names it"},
    {Why::Halted, "halted", ReasonKind::Gate, "A node of the policy's planned work has not come back",
     "Look at that node, and then drainoctl release it"},
    {Why::ControlPlane, "control-plane", ReasonKind::CordonLimit, "Another control-plane node is cordoned",
     "Mend that node first"},
    {Why::ClusterCordons, "cluster-cordons", ReasonKind::CordonLimit, "The cluster is at its limit of cordons",
     "Look for a common cause before you raise --cluster-max-cordoned"},
    {Why::NamespaceCordons, "namespace-cordons", ReasonKind::CordonLimit, "The namespace is at its limit of cordons",
     "Look for a common cause before you raise draino/max-cordoned"},
    {Why::PolicyCordons, "policy-cordons", ReasonKind::CordonLimit, "The policy is at its limit of cordons",
     "Look for a common cause before you raise maxCordoned"},
    {Why::ClusterDrains, "cluster-drains", ReasonKind::DrainLimit, "Every drain slot is taken",
     "Wait, or raise --cluster-max-concurrent-drains"},
    {Why::NamespaceDrains, "namespace-drains", ReasonKind::DrainLimit, "The namespace holds half of the drain slots",
     "Wait"},
    {Why::PolicyDrains, "policy-drains", ReasonKind::DrainLimit, "The policy is at its limit of drains",
     "Wait, or raise maxConcurrentDrains"},
    {Why::DrainBuffer, "drain-buffer", ReasonKind::DrainLimit, "The policy's last drain began too lately",
     "Wait, or shorten drainBuffer"},
    {Why::LastSlot, "last-slot", ReasonKind::DrainLimit, "Planned work leaves the cluster's last slot to faults",
     "Wait, or raise the limit that it names"},
    {Why::FaultsFirst, "faults-first", ReasonKind::DrainLimit, "A node is being cordoned for a fault", "Nothing"},
    {Why::CordonOnly, "cordon-only", ReasonKind::Idle, "The policy has skipDrain", "Nothing"},
    {Why::Evicting, "evicting", ReasonKind::Drain, "Pods are being evicted", "Nothing. kubectl uncordon stops it"},
    {Why::AwaitingOwners, "awaiting-owners", ReasonKind::Drain,
     "The drain only waits for pods' owners, and has given up its slot", "Nothing. It goes on by itself"},
    {Why::Blocked, "blocked", ReasonKind::Drain, "The drain makes no progress", "Mend what each named pod waits for"},
    {Why::Drained, "drained", ReasonKind::Drain, "The node is empty",
     "Repair or replace the machine. If the trigger clears, the cordon is lifted"},
    {Why::Incomplete, "incomplete", ReasonKind::Drain, "Pods are left that may not be evicted",
     "Move the named pods yourself, or lift the named protection"},
    {Why::Repairing, "repairing", ReasonKind::Drain, "An action is running", "Nothing. drainoctl release stops it"},
    {Why::RepairFailed, "repair-failed", ReasonKind::Drain, "No action has worked",
     "Mend or replace the machine, and then drainoctl release it"},
    {Why::Quarantined, "quarantined", ReasonKind::Drain, "The node has failed too often",
     "Mend or replace the machine, and then drainoctl release it"},
    {Why::Overridden, "overridden", ReasonKind::Idle, "Someone uncordoned the node",
     "Nothing. To hand it back, annotate it draino/drain-retry=true"},
    {Why::Recovering, "recovering", ReasonKind::Idle, "The trigger has cleared, and the uncordon waits",
     "Wait, or uncordon it yourself"},
    {Why::Orphaned, "orphaned", ReasonKind::Idle, "Its policy is gone", "Nothing. It is released after a minute"},
});

constexpr const ReasonInfo& infoOf(Why why) {
  return kReasons.at(static_cast<std::size_t>(std::ranges::find(kReasons, why, &ReasonInfo::why) - kReasons.begin()));
}

constexpr std::string_view toString(Why why) {
  return infoOf(why).word;
}

constexpr bool isOfKind(Why why, EnumSet<ReasonKind> kinds) {
  return kinds.has(infoOf(why).kind);
}

/// A cordon or a drain is due, and waits at a gate or a limit.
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
  /// For people only. It names no pod and no other node, so any tenant that is granted the node may read it. It stays
  /// the same while the cause does: it gives limits and points in time, never a live count or a time left.
  std::string text;

  bool operator==(const Reason&) const = default;
};

}  // namespace draino::drain
