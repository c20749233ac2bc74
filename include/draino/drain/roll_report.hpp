// What the engine tells of a policy's planned work, and of each node's turn in it.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "draino/model/node_info.hpp"
#include "draino/model/time.hpp"

namespace draino::drain {

/// A turn that counts as failed, and is not excused.
struct FailureReport {
  /// What `draino/roll-control` excuses it by.
  std::string id;
  /// Empty for a tenant that is no longer granted the node.
  std::string node;
  /// One of model::causes.
  std::string cause;
  std::string reason;
  bool operator==(const FailureReport&) const = default;
};

inline constexpr std::size_t kMostReportedFailures = 50;

/// A gang, as one thing.
struct GangReport {
  /// Both are empty for a tenant, if the gang is another namespace's.
  std::string ns;
  /// Such as `JobSet/train`.
  std::string name;
  /// Those of the work's nodes that it is on, or has left: the first few by name, and how many there are in all.
  std::vector<std::string> nodes;
  std::size_t nodeCount = 0;
  /// So far, or in a forecast or an audit by the end.
  std::size_t restarts = 0;
  /// One of gang_states.
  std::string state;
  /// Why it is held, or what it waits for.
  std::string reason;

  bool operator==(const GangReport&) const = default;
};

/// The words are public.
namespace gang_states {
inline constexpr std::string_view kHeld = "held";
inline constexpr std::string_view kFailed = "failed";
inline constexpr std::string_view kRestarting = "restarting";
inline constexpr std::string_view kCordoned = "cordoned";
inline constexpr std::string_view kWaiting = "waiting";
inline constexpr std::string_view kDone = "done";
}  // namespace gang_states

inline constexpr std::size_t kMostNamedGangNodes = 16;
inline constexpr std::size_t kMostGangsInStatus = 20;

struct RollReport {
  /// Empty for planned work that is no roll. Its `total` is that of the nodes which are due or in their turn, and
  /// `failed` that of the failures which are not excused.
  std::string name;
  std::size_t done = 0;
  std::size_t total = 0;
  bool halted = false;
  std::size_t failed = 0;
  std::size_t skipped = 0;
  /// Nodes that went without a turn, or while no leader watched. They are not in `total`.
  std::size_t removed = 0;
  bool paused = false;
  /// A few of the nodes that wait, in their order.
  std::vector<std::string> next;
  /// If it is halted, the first is the cause.
  std::vector<FailureReport> failures;
  /// For a roll: only nodes that were created before this take part.
  std::optional<model::WallTime> since;
  /// The value of the waveLabel whose nodes are out, or go next.
  std::string wave;
  /// By endOfWork(). Empty while it is halted, paused or stalled, or once no node is left.
  std::optional<model::WallTime> finishesAt;
  /// It would end after finishBy, even if it went on now, or it is stalled.
  bool late = false;
  /// The most urgent first, and how many more there are.
  std::vector<GangReport> gangs;
  std::size_t moreGangs = 0;

  /// Those that wait, or whose turn has not ended.
  std::size_t left() const { return total - std::min(total, done + failed + skipped); }
  bool operator==(const RollReport&) const = default;
};

/// As many ids as `draino/roll-control` has room for beside its other parts.
inline constexpr std::size_t kMostExcusesAtOnce = 200;

/// What `drainoctl roll` must know of one policy, which may be gone, or of requests.
struct WorkDetails {
  /// For requests, `total` counts those that have yet to be served too.
  RollReport report;
  /// An edit of the namespace's policies is not in force yet, so all of this is about the text before.
  bool editPending = false;
  /// The ids of the first failures that are not excused, and how many there are in all.
  std::vector<std::string> failureIds;
  std::size_t failureCount = 0;
  /// The excuses of the namespace's `draino/roll-control` that nothing else holds yet. The others can go.
  std::set<std::string> excusesInUse;
  /// As in TenantReport.
  std::string pausedBy;
};

enum class TurnOutcome : std::uint8_t { Waiting, Done, Failed, Skipped };

constexpr std::string_view toString(TurnOutcome outcome) {
  return std::to_array<std::string_view>({"waiting", "done", "failed", "skipped"})
      .at(static_cast<std::size_t>(outcome));
}

/// One node's part in a policy's planned work. What is not known is empty.
struct TurnReport {
  std::string node;
  TurnOutcome outcome = TurnOutcome::Waiting;
  std::string reason;
  std::optional<model::WallTime> startedAt;
  std::optional<model::WallTime> drainedAt;
  /// When its action had worked.
  std::optional<model::WallTime> workedAt;
  std::optional<model::WallTime> endedAt;
  model::NodeInfo before;
  model::NodeInfo after;
  int podsMoved = 0;
  std::vector<std::string> actions;
  bool gone = false;
  std::string replacement;
  /// The node's value of the waveLabel.
  std::string wave;
  bool canary = false;
  /// That of its provider's notice.
  std::optional<model::WallTime> deadline;
};

/// What lets the policy's halted or paused work go on. It is safe to paste into a shell.
std::string resumeCommand(std::string_view policyId);

}  // namespace draino::drain
