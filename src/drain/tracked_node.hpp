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

inline constexpr std::string_view kAutoscalerTaint = "ToBeDeletedByClusterAutoscaler";

/// How a node counts for its zone's breaker.
enum class Health : std::uint8_t {
  Healthy,
  /// Not Ready, or silent.
  Unhealthy,
  /// New, and never yet Ready. It does not count at all.
  Starting,
};

/// Whether one write took away both the cordon and cluster-autoscaler's taint, as the autoscaler does when it gives up.
bool autoscalerGaveUp(const model::Node& before, const model::Node& after);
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
  /// The cordon is gone, but no person has overridden it.
  bool uncordonedByAutoscaler = false;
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
  /// The policy whose dry run would have cordoned it.
  std::string dryRunCordonFor;
  /// The drain's success is yet to be announced, since it waited for a pod.
  bool successWithheld = false;
  /// A node that is costly to decide is decided less often.
  model::Instant restsUntil;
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
  Health health = Health::Healthy;
  bool hasBeenReady = false;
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
