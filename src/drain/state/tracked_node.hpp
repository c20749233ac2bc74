// One node, with its policies and its timers.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "draino/model/node.hpp"
#include "state/policy_set.hpp"

namespace draino::drain {

/// Whether one write took away both the cordon and cluster-autoscaler's taint, as the autoscaler does when it gives up.
bool autoscalerGaveUp(const model::Node& before, const model::Node& after);
/// Compares the content too: once etcd has been restored, one resourceVersion can name two versions.
bool sameVersion(const model::Node& a, const model::Node& b);

/// A node as last observed, and what only its history can tell.
struct TrackedNode {
  std::shared_ptr<const model::Node> node;
  /// By the local clock if it was seen to join, so that a wrong clock cannot shorten its time to start up.
  /// `view.now() + (joinedAt - view.now().steady)` gives it on both clocks.
  model::Instant joinedAt;
  /// For each of the node's conditions, since when it has had its status.
  std::vector<model::Moment> conditionsSince;
  /// Since when the record has had its state.
  model::Moment stateSince;
  /// Since when the record's last action has run.
  model::Moment actionSince;
  /// Since when the service has kept load balancers off it.
  model::Moment excludedSince;
  /// The service's cordons for faults in the last hour.
  std::vector<model::Instant> recentCordons;
  /// Those that select it within their grant, in the order of ownership.
  std::vector<const BoundPolicy*> policies;
  /// Null unless it has a request, or its record is for one.
  std::shared_ptr<const BoundPolicy> requestSettings;
  bool hasBeenReady = false;
  /// It was seen schedulable with the old draino's annotation, which so says nothing of a later cordon.
  bool legacyCordonLifted = false;
  /// A plan asks what would happen if it were triggered.
  bool supposed = false;

  std::string zone() const;
  bool isControlPlane() const;
  bool isBeingRemoved() const { return node->autoscalersTaint() != nullptr; }
  /// Takes one of the node's own conditions.
  model::Moment since(const model::Condition& condition) const {
    return conditionsSince.at(static_cast<std::size_t>(&condition - node->conditions.data()));
  }
  int cordonsWithinHour(model::Instant now) const;

  /// Takes a new version: `live` after the first list, `listed` if from any list. Returns false if nothing but
  /// heartbeats and bookkeeping changed.
  bool observe(std::shared_ptr<const model::Node> fresh, bool live, bool listed, model::Moment now);
};

}  // namespace draino::drain
