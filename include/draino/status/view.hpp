// The status, as the data that every display renders.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "draino/plan/forecast.hpp"

/// What people are shown of the service's work. `draino/status` and `drainoctl status` both render these types.
/// Whatever the reader's rights cannot tell is empty. The texts are untrusted: a renderer escapes them.
namespace draino::status {

using drain::Limit;

/// A pod that holds up its node's drain.
struct BlockingPod {
  std::string ns;
  std::string name;
  std::string reason;
  drain::Obstacle obstacle;
};

struct DrainProgress {
  std::size_t moved = 0;
  std::size_t total = 0;
};

struct Node {
  std::string name;
  /// That of the label draino/state, or `held`, `uncordoned`, `pending`, `unschedulable`, `not-ready` or `healthy`.
  std::string state;
  std::string policy;
  std::string reason;
  /// The pods of other namespaces, which the reason counts and does not name.
  std::size_t otherPods = 0;
  std::optional<model::Record> record;
  /// The record's finer progress, if it has any.
  std::string step;
  std::vector<std::string> triggers;
  /// Only for a node that was asked about.
  std::vector<std::string> selectedBy;
  std::optional<std::vector<plan::PodForecast>> pods;
  /// The reason's word in docs/safety.md, where that is known.
  std::string why;
  std::vector<BlockingPod> blocking;
  /// Empty until a drain has started.
  std::optional<DrainProgress> progress;
  /// It is taken for planned work, or waits to be.
  bool planned = false;
  /// It is draining again after it was blocked. Only in a tenant's own status, which has no `record`.
  bool retrying = false;
  /// It has a record, and new pods can land on it all the same.
  bool uncordoned = false;

  std::size_t podsToEvict() const;
  /// A policy's planned work has emptied it, and goes on only once a person releases it.
  bool awaitsRelease() const;
};

struct Policy {
  std::string id;
  std::string name;
  std::size_t selectedNodes = 0;
  std::size_t outsideGrant = 0;
  /// Why recyclePods waits, if it does.
  std::string recycling;
  std::optional<Limit> cordons;
  std::optional<Limit> drains;
  /// Only in a tenant's own status: its nodes in progress, the most urgent first, and how many did not fit.
  std::vector<Node> nodes;
  std::size_t moreNodes = 0;
  std::optional<drain::RollReport> roll;
  std::optional<drain::RollReport> plannedWork;
  /// Why none of its nodes is taken for planned work, though some wait. Empty otherwise.
  std::string hold;
  /// One of its nodes does.
  bool awaitsRelease = false;
};

struct Tenant {
  /// Empty for the platform.
  std::string ns;
  /// This and `errors` are about the ConfigMap's present text; `policies` are those in force.
  bool accepted = true;
  std::vector<std::string> errors;
  std::vector<std::string> warnings;
  std::vector<Policy> policies;
  /// Its pods on the nodes that any policy has taken, blocking ones first. Empty in the status of an older release.
  std::optional<std::vector<drain::OwnedPod>> pods;
  std::size_t morePods = 0;
  /// When the service last wrote the status.
  std::optional<model::WallTime> updatedAt;
  /// Only in a tenant's own status: the nodes for which it has asked a drain.
  std::vector<Node> requests;
  std::optional<drain::RollReport> requestWork;
  /// The Namespace whose draino/paused holds its work. It is not stored.
  std::string pausedBy;

  /// `warnings`, and why each policy's recyclePods waits.
  std::vector<std::string> allWarnings() const;
};

struct Cluster : drain::ClusterReport {
  std::string lease;
  /// Empty if no replica holds the Lease.
  std::string leader;
};

/// Why the service is not known to be at work.
struct Silence {
  std::string cause;
  /// False if there was no way to find out.
  bool certain = false;
};

struct View {
  model::WallTime time;
  std::optional<Cluster> cluster;
  std::vector<Tenant> tenants;
  std::vector<Node> nodes;
  std::vector<std::string> notes;
  /// The name of the tenants' ConfigMaps.
  std::string configName;
  std::optional<Silence> silence;
  /// The namespace that the view was narrowed to, if the cluster has none of that name.
  std::string unknownNamespace;

  /// Fills in each policy's `hold` and `awaitsRelease` from `nodes`.
  void findHolds();
};

}  // namespace draino::status
