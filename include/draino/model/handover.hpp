// What a new leader needs, and no node can hold.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "draino/model/time.hpp"
#include "draino/model/turn.hpp"

namespace draino::model {

/// How the turns of nodes that are gone had ended.
struct GoneNodes {
  std::size_t done = 0;
  std::size_t failed = 0;
  std::size_t skipped = 0;
  bool operator==(const GoneNodes&) const = default;
};

struct RollStart {
  /// Only nodes that were created before this take part.
  WallTime since;
  /// How many do, deleted ones included.
  std::size_t total = 0;
  /// Empty as an older release stored it, for which every node that was gone counted as done.
  std::optional<GoneNodes> gone = GoneNodes();
  /// The digest of the name of a node that the policy selects. By that, the roll is known again in another namespace.
  std::string witness;

  bool operator==(const RollStart&) const = default;
};

/// A copy of a turn that is open or has failed. Once its node is gone, it is the only one.
struct StoredTurn {
  std::string node;
  std::string uid;
  TurnRecord turn;
  bool controlPlane = false;
  /// False if an autoscaler adds nodes only as they are needed.
  bool needsReplacement = true;

  bool gone = false;
  /// A node that the policy selects, so that the turn can follow the policy to another name or namespace.
  std::string witness;
  std::string replacement;
  /// The nodes that have replaced others meanwhile.
  std::vector<std::string> othersReplacements;
  /// The keys of its taints that keep pods away. A replacement with any other cannot serve yet.
  std::vector<std::string> taints;
  /// Its turn was done, and its node was unwell as it went.
  bool wentUnwell = false;
  bool operator==(const StoredTurn&) const = default;
};

/// What Alertmanager has said to one set of matchers. With both empty, no alert matches.
struct AlertAnswer {
  /// The name of an alert that matches.
  std::string firing;
  /// Why there is no answer.
  std::string problem;

  bool operator==(const AlertAnswer&) const = default;
};

/// The Lease's annotation `draino/handover`: what a new leader needs and no node can hold.
struct Handover {
  /// By policy id.
  std::map<std::string, WallTime> lastDrainStarts;
  /// Zones whose breaker is open or cooling down.
  std::set<std::string> trippedZones;
  /// By a policy's id, a space, and the work, such as `payments/default roll kernel-7`.
  std::map<std::string, RollStart> rolls;
  /// The answers that hold planned work, by a policy's id, or for the flags by none. Only drainoctl reads them.
  std::map<std::string, AlertAnswer> alerts;
  std::vector<StoredTurn> turns;
  /// How many the cluster should have.
  std::size_t controlPlaneNodes = 0;

  bool operator==(const Handover&) const = default;
};

}  // namespace draino::model
