// What the engine asks its driver to write and to announce.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "draino/model/handover.hpp"
#include "draino/model/node.hpp"
#include "draino/model/pod.hpp"
#include "draino/model/record.hpp"
#include "draino/model/remediation.hpp"
#include "draino/model/time.hpp"

namespace draino::drain {

/// Something to tell people about: the source of events, log lines and counters.
struct Notice {
  enum class Kind : std::uint8_t {
    CordonStarting,
    CordonSucceeded,
    CordonFailed,
    UncordonStarting,
    UncordonSucceeded,
    UncordonFailed,
    DrainScheduled,
    DrainSchedulingFailed,
    DrainStarting,
    DrainSucceeded,
    DrainFailed,
    DrainStopped,
    DrainHeld,
    DrainOverridden,
    NodeReleased,
    RecordDamaged,
    RecordWriteFailed,
    PodEvicted,
    PodForceDeleted,
    EvictionRefused,
    EvictionFailed,
    DrainIncomplete,
    PodDetached,
    PodAttached,
    SurgeTimedOut,
    EvictionRequested,
    PodPatchRefused,
    ProtectionExpires,
    EvictionDeadline,
    VolumeDetachTimedOut,
    ActionStarted,
    ActionSucceeded,
    ActionWithdrawn,
    ActionFailed,
    RepairFailed,
    RemediationWriteFailed,
    MaintenanceLeaseFailed,
    NodeQuarantined,
    TurnFailed,
    TurnPostponed,
    WorkHalted,
    RequestEnded,
    RequestDamaged,
    DeadlineDamaged,
    HistoryDamaged,
    TaintFailed,
    BreakerTripped,
    BreakerReset,
  };

  Kind kind = Kind::DrainHeld;
  std::string node;
  std::string policy;
  std::string message;
  std::optional<model::Eviction> pod;
  /// For CordonSucceeded, the time since the trigger fired; for DrainSucceeded, since the drain started.
  std::optional<model::Duration> took;
};

enum class Severity : std::uint8_t { Info, Warning, Error };

struct NoticeInfo {
  Notice::Kind kind;
  /// The reason of its event. It is public.
  std::string_view reason;
  Severity severity = Severity::Info;
};

inline constexpr auto kNotices = std::to_array<NoticeInfo>({
    {Notice::Kind::CordonStarting, "CordonStarting"},
    {Notice::Kind::CordonSucceeded, "CordonSucceeded"},
    {Notice::Kind::CordonFailed, "CordonFailed", Severity::Error},
    {Notice::Kind::UncordonStarting, "UncordonStarting"},
    {Notice::Kind::UncordonSucceeded, "UncordonSucceeded"},
    {Notice::Kind::UncordonFailed, "UncordonFailed", Severity::Error},
    {Notice::Kind::DrainScheduled, "DrainScheduled"},
    {Notice::Kind::DrainSchedulingFailed, "DrainSchedulingFailed", Severity::Error},
    {Notice::Kind::DrainStarting, "DrainStarting"},
    {Notice::Kind::DrainSucceeded, "DrainSucceeded"},
    {Notice::Kind::DrainFailed, "DrainFailed", Severity::Warning},
    {Notice::Kind::DrainStopped, "DrainStopped"},
    {Notice::Kind::DrainHeld, "DrainHeld"},
    {Notice::Kind::DrainOverridden, "DrainOverridden"},
    {Notice::Kind::NodeReleased, "NodeReleased"},
    {Notice::Kind::RecordDamaged, "RecordDamaged", Severity::Error},
    {Notice::Kind::RecordWriteFailed, "RecordWriteFailed", Severity::Error},
    {Notice::Kind::PodEvicted, "PodEvicted"},
    {Notice::Kind::PodForceDeleted, "PodForceDeleted", Severity::Warning},
    {Notice::Kind::EvictionRefused, "EvictionRefused"},
    {Notice::Kind::EvictionFailed, "EvictionFailed", Severity::Warning},
    {Notice::Kind::DrainIncomplete, "DrainIncomplete", Severity::Warning},
    {Notice::Kind::PodDetached, "PodDetached"},
    {Notice::Kind::PodAttached, "PodAttached"},
    {Notice::Kind::SurgeTimedOut, "SurgeTimedOut", Severity::Warning},
    {Notice::Kind::EvictionRequested, "EvictionRequested"},
    {Notice::Kind::PodPatchRefused, "PodPatchRefused", Severity::Error},
    {Notice::Kind::ProtectionExpires, "ProtectionExpires", Severity::Warning},
    {Notice::Kind::EvictionDeadline, "EvictionDeadline", Severity::Warning},
    {Notice::Kind::VolumeDetachTimedOut, "VolumeDetachTimedOut", Severity::Warning},
    {Notice::Kind::ActionStarted, "ActionStarted"},
    {Notice::Kind::ActionSucceeded, "ActionSucceeded"},
    {Notice::Kind::ActionWithdrawn, "ActionWithdrawn"},
    {Notice::Kind::ActionFailed, "ActionFailed", Severity::Warning},
    {Notice::Kind::RepairFailed, "RepairFailed", Severity::Warning},
    {Notice::Kind::RemediationWriteFailed, "RemediationWriteFailed", Severity::Error},
    {Notice::Kind::MaintenanceLeaseFailed, "MaintenanceLeaseFailed", Severity::Error},
    {Notice::Kind::NodeQuarantined, "NodeQuarantined", Severity::Warning},
    {Notice::Kind::TurnFailed, "TurnFailed", Severity::Warning},
    {Notice::Kind::TurnPostponed, "TurnPostponed", Severity::Warning},
    {Notice::Kind::WorkHalted, "WorkHalted", Severity::Warning},
    {Notice::Kind::RequestEnded, "RequestEnded", Severity::Warning},
    {Notice::Kind::RequestDamaged, "RequestDamaged", Severity::Warning},
    {Notice::Kind::DeadlineDamaged, "DeadlineDamaged", Severity::Warning},
    {Notice::Kind::HistoryDamaged, "HistoryDamaged", Severity::Warning},
    {Notice::Kind::TaintFailed, "TaintFailed", Severity::Error},
    {Notice::Kind::BreakerTripped, "BreakerTripped", Severity::Warning},
    {Notice::Kind::BreakerReset, "BreakerReset"},
});

constexpr const NoticeInfo& infoOf(Notice::Kind kind) {
  return kNotices.at(static_cast<std::size_t>(std::ranges::find(kNotices, kind, &NoticeInfo::kind) - kNotices.begin()));
}

constexpr std::string_view toString(Notice::Kind kind) {
  return infoOf(kind).reason;
}

/// A node's state or step has changed, its turn has failed, or that has halted its work.
struct StateChange {
  /// No other change has the same. A new leader tells of a failure again, under the same.
  std::string id;
  std::string node;
  std::string policy;
  /// That of the label draino/state, or `released`, `deleted`, `failed` or `halted`.
  std::string state;
  std::string step;
  std::string reason;
};

/// What one call of Engine::reconcile asks for. The driver reports back the outcome of every patch, eviction and call,
/// exactly once.
struct Actions {
  std::vector<model::NodePatch> patches;
  std::vector<model::Eviction> evictions;
  std::vector<model::PodPatch> podPatches;
  std::vector<model::RepairCall> repairCalls;
  /// Nodes that seem silent. The driver reads each one's Lease afresh, and answers with Engine::heartbeatRead. After
  /// setHeartbeatsLive(false) no answer is owed, and none may be given, for what was asked before.
  std::vector<std::string> heartbeatsToRead;
  /// To be stored where the next leader finds it. Some evictions wait for Engine::handoverSaved.
  std::optional<model::Handover> handover;
  std::vector<Notice> notices;
  std::vector<StateChange> stateChanges;
  /// Namespaces whose report may have changed.
  std::set<std::string> changedTenants;
  /// When to reconcile again if nothing happens before.
  std::optional<model::Instant> wakeAt;
};

}  // namespace draino::drain
