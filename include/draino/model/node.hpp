// A node, as far as the service reads it, and a patch to one.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "draino/model/declared_features.hpp"
#include "draino/model/history.hpp"
#include "draino/model/labels.hpp"
#include "draino/model/node_info.hpp"
#include "draino/model/rare.hpp"
#include "draino/model/record.hpp"
#include "draino/model/request.hpp"
#include "draino/model/resources.hpp"
#include "draino/model/time.hpp"
#include "draino/model/turn.hpp"

namespace draino::model {

enum class ConditionStatus : std::uint8_t { True, False, Unknown };

std::string_view toString(ConditionStatus status);

struct Condition {
  std::string type;
  ConditionStatus status = ConditionStatus::Unknown;
  std::optional<WallTime> lastHeartbeat;
  std::optional<WallTime> lastTransition;
};

struct Taint {
  std::string key;
  std::string value;
  std::string effect;
  /// Kept only to be written back.
  std::string timeAdded;

  bool operator==(const Taint&) const = default;
};

/// The conditions that the service keeps on a node. Each is empty if it is absent, or someone else's.
struct DrainConditions {
  std::optional<bool> scheduled;
  std::string scheduledMessage;
  std::optional<bool> inProgress;
  std::optional<bool> drained;

  bool operator==(const DrainConditions&) const = default;
};

/// The annotations of planned work and repairs. Each `...Error` is set in place of what cannot be read.
struct Maintenance {
  Rare<DrainRequest> request;
  std::string requestError;
  /// The annotation `draino/release`.
  bool releaseRequested = false;
  History history;
  std::string historyError;
  DoneWork done;
  std::string doneError;
  Turns turns;
  std::string turnsError;
  /// The installation that has set the taint `draino/outdated`.
  std::string taintedBy;
  /// Those of the annotations that the record's action has set, and that are still there.
  Labels marks;
  /// The annotation `draino/marks`: the marks that are on, as `annotate:KEY` and `label:KEY` with commas between.
  std::string markKeys;
  /// Those of names::kAutoscalerMarks and names::kOwnAutoscalerMarks that the node has.
  Labels autoscalerMarks;
  /// The annotation `draino/deadline`, as it was written.
  Rare<std::string> deadline;
  /// The message of the condition VMEventScheduled, while that is True.
  Rare<std::string> scheduledEvent;

  bool operator==(const Maintenance&) const = default;
};

struct Node {
  std::string name;
  std::string uid;
  std::string resourceVersion;
  WallTime createdAt;
  Labels labels;
  bool unschedulable = false;
  std::vector<Taint> taints;
  std::vector<Condition> conditions;
  /// `draino/ignore=true`, as a label or an annotation.
  bool ignored = false;
  /// The annotation `draino/drain-retry=true`.
  bool retryRequested = false;
  Rare<Record> record;
  /// Set, in place of `record`, if `draino/record` is there but cannot be read.
  std::string recordError;
  /// The annotation `draino.planet.com/conditions`.
  std::string legacyConditions;
  Resources allocatable;
  DrainConditions drainConditions;
  NodeInfo info;
  Maintenance maintenance;
  /// It has a deletionTimestamp.
  bool deleting = false;
  DeclaredFeatures declaredFeatures = 0;

  /// Null if the node does not report it.
  const Condition* condition(std::string_view type) const;
  bool ready() const;
  /// The taint with which an autoscaler is removing the node. Null if there is none.
  const Taint* autoscalersTaint() const;
  /// It is cordoned, or an autoscaler is removing it. Karpenter never cordons.
  bool isLeavingService() const { return unschedulable || autoscalersTaint() != nullptr; }
};

/// One conditional write to a node: it applies only to `resourceVersion`.
struct NodePatch {
  std::string node;
  std::string resourceVersion;
  /// Left as it is if empty.
  std::optional<bool> unschedulable;
  /// Sets `draino/record` and `draino/state`. If empty, both are removed.
  Rare<Record> record;
  /// Removes `draino/drain-retry`.
  bool clearRetryRequest = false;
  /// Sets `draino.planet.com/conditions`, or with empty text removes it.
  std::optional<std::string> legacyConditions;
  /// Neither sets nor removes the record, and so is in no hurry. `tenant` is whose turn it takes.
  bool leavesRecord = false;
  std::string tenant;
  /// The record cannot be read, and stays as it is.
  bool keepsDamagedRecord = false;
  /// The driver must first read the node's pods afresh.
  bool startsAction = false;
  /// An action's marks, and the like. A key with no value is removed.
  std::map<std::string, std::optional<std::string>> labels;
  std::map<std::string, std::optional<std::string>> annotations;
  /// The same for Maintenance::autoscalerMarks. They ask nobody to act.
  std::map<std::string, std::optional<std::string>> autoscalerMarks;
  /// All of the node's taints, and then `draino/tainted-by`, which empty text removes.
  std::optional<std::vector<Taint>> taints;
  std::string taintedBy;
  std::optional<History> history;
  std::optional<DoneWork> done;
  /// Each removes its annotation if it is empty.
  std::optional<Turns> turns;
  std::optional<std::string> markKeys;
  std::optional<DrainRequest> request;
  bool clearRequest = false;
  /// Sets or removes `draino/release`.
  std::optional<bool> releaseRequested;

  /// Changes the node as the API server would, its version aside.
  void applyTo(Node& target) const;
};

}  // namespace draino::model
