// A node's part in planned work, from its cordon until long after.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "draino/model/node_info.hpp"
#include "draino/model/time.hpp"

namespace draino::model {

enum class TurnStage : std::uint8_t {
  /// The node's record is for this turn.
  Taken,
  /// Someone has uncordoned the node, and its action has yet to work.
  Acting,
  /// The node is back, and not all is well yet.
  Settling,
  Done,
  Failed,
  /// It was released before its action had worked.
  Skipped,
  /// Its drain was stuck, and is tried again later. It is open while it still has `workloads` to wait for.
  Postponed,
};

/// In the order of TurnStage. The words are stored.
inline constexpr auto kTurnStages =
    std::to_array<std::string_view>({"taken", "acting", "settling", "done", "failed", "skipped", "postponed"});

/// Why a turn counts as failed. The words are stored, and public.
namespace causes {
inline constexpr std::string_view kActionFailed = "action-failed";
inline constexpr std::string_view kUnwell = "node-unwell";
inline constexpr std::string_view kDaemonSet = "daemonset-not-ready";
inline constexpr std::string_view kWorkload = "workload-not-ready";
inline constexpr std::string_view kOutdated = "still-outdated";
inline constexpr std::string_view kNoReplacement = "no-replacement";
inline constexpr std::string_view kRemediationLeft = "remediation-not-gone";
}  // namespace causes

/// A pod or a workload that a turn's reason is about. It stands apart from that, as only its own namespace may read it.
struct TurnPod {
  std::string ns;
  std::string name;
  std::string reason;
  /// The obstacle's word, and the budget's name, if it has kept a drain from ending.
  std::string obstacle;
  std::string budget;
  bool operator==(const TurnPod&) const = default;
};

/// One entry of a node's annotation `draino/turns`. It outlasts the record, so that a fault can take the node, and a
/// policy can go, with no slot freed and no halt ended.
struct TurnRecord {
  /// `NAMESPACE/NAME` of the writer's Lease.
  std::string installation;
  std::string policy;
  /// Its keys in `draino/done`.
  std::vector<std::string> work;
  TurnStage stage = TurnStage::Taken;

  /// The `cordonedAt` of its record.
  WallTime startedAt;
  std::optional<WallTime> drainedAt;
  std::optional<WallTime> workedAt;
  std::optional<WallTime> endedAt;
  /// Since when it has waited for what it waits for now: its action, to settle, or to be well again.
  WallTime since;

  // These two are by the API server's clock.
  /// That of its roll, so that any node which has had its turn can tell which nodes joined later.
  std::optional<WallTime> rollSince;
  /// A node that was created before this is no replacement.
  WallTime newestNodeAt;

  std::vector<std::string> actions;
  NodeInfo before;
  NodeInfo after;
  int podsMoved = 0;

  // Each is by `NAMESPACE/KIND/NAME`, and is kept only until the turn has ended.
  /// How many ready pods each workload that the drain took one from must have again.
  std::map<std::string, int> workloads;
  /// Since when each DaemonSet's pod had been Ready before the action.
  std::map<std::string, WallTime> daemonSets;
  /// Once it is done: those whose pods were not Ready then, and so say nothing of the patch.
  std::vector<std::string> unreadyDaemonSets;

  /// Not empty while it counts as failed.
  std::string cause;
  std::string reason;
  std::vector<TurnPod> pods;
  /// More turns had failed than maxFailed allowed. No later limit changes that.
  bool halts = false;
  /// A person has seen the failure, and the work goes on.
  bool excused = false;
  int timesUnwell = 0;
  int timesPostponed = 0;
  /// The node's value of the waveLabel.
  std::string wave;
  bool canary = false;
  /// As in its record.
  std::string gangTurn;
  /// By key, the names of the gangs that it restarts. Each is stored before its first eviction.
  std::map<std::string, std::string> gangs;

  bool isOpen() const { return stage < TurnStage::Done || (stage == TurnStage::Postponed && !workloads.empty()); }
  bool countsAsFailed() const { return !cause.empty() && !excused; }
  /// The node gets no other turn in the same work.
  bool hasBeenHad() const {
    if (stage == TurnStage::Failed) return workedAt || !actions.empty();
    return workedAt || (stage != TurnStage::Taken && stage != TurnStage::Postponed);
  }
  bool operator==(const TurnRecord&) const = default;
};

using Turns = std::vector<TurnRecord>;

inline constexpr std::size_t kMostTurns = 24;

}  // namespace draino::model
