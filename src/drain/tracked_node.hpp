#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "draino/capacity/placement.hpp"
#include "draino/drain/report.hpp"
#include "draino/model/node.hpp"
#include "pending_writes.hpp"
#include "rulebook.hpp"
#include "tally.hpp"
#include "terminations.hpp"

namespace draino::drain {

/// Compares the content too: once etcd has been restored, one resourceVersion can name two versions.
bool sameVersion(const model::Node& a, const model::Node& b);

/// What is kept about a node that is triggered or has a record. Healthy nodes do without.
struct Case {
  PendingWrites writes;
  Terminations terminations;
  /// Its place in line.
  model::Instant openedAt;
  std::optional<model::Moment> healthySince;
  std::optional<model::Moment> orphanedSince;
  /// Someone lifted the cordon. If the node is cordoned again before the record says so, that cordon is theirs.
  bool sawUncordon = false;
  /// Every trigger has been clear since the override.
  bool clearedSinceOverride = false;
  /// The last placement, if its pods did not fit and no room has appeared since.
  std::optional<capacity::Placement> misfit;
  /// The placement with which its drain started.
  std::optional<capacity::Placement> booked;
  NodeReport report;
  /// What to say once the pending patch is seen.
  std::string announcement;
  /// The policy under whose skipDrain the node stood, and which has therefore announced no drain.
  std::string cordonOnlyFor;
};

/// A node as last observed, and what only its history can tell.
struct TrackedNode {
  std::shared_ptr<const model::Node> node;
  /// By the local clock if it was seen to join, so that a wrong clock cannot shorten its time to start up.
  model::Instant joinedAt;
  /// For each of the node's conditions, since when it has had its status.
  std::vector<model::Moment> conditionsSince;
  /// Since when the record has had its state.
  model::Moment stateSince;
  /// The service's cordons in the last hour.
  std::vector<model::Instant> recentCordons;
  /// Those that select it within their grant, in the order of ownership.
  std::vector<const Rule*> rules;
  Footprint footprint;
  /// It was seen schedulable with the old draino's annotation, which so says nothing of a later cordon.
  bool legacyCordonLifted = false;
  /// An acting policy's trigger fires.
  bool triggered = false;
  /// A plan asks what would happen if it were triggered.
  bool supposed = false;
  /// The next renewal of its Lease changes what is known of it.
  bool awaitsHeartbeat = false;
  std::unique_ptr<Case> open;

  const std::string& name() const { return node->name; }
  std::string zone() const;
  bool isControlPlane() const;

  /// Takes a new version. Returns false if nothing but heartbeats and bookkeeping changed.
  bool observe(std::shared_ptr<const model::Node> fresh, bool live, model::Moment now);
  int cordonsWithinHour(model::Instant now) const;
};

}  // namespace draino::drain
