// When each roll began, and how many nodes it has.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "draino/drain/roll_report.hpp"
#include "draino/model/handover.hpp"
#include "memory/counters.hpp"
#include "state/cluster_state.hpp"

namespace draino::drain {

/// When each roll was first seen, and when each `outdated` first cost a node. No node can hold that, since all of them
/// may be replaced, so it goes on the Lease. The keys are those of startKey().
class Rolls {
 public:
  using Stored = std::map<std::string, model::RollStart>;

  struct Start {
    model::RollStart stored;
    /// A creationTimestamp has whole seconds, so a roll waits for one. Then none is in doubt.
    bool waitsForSecond = false;
    /// The node that `stored.witness` is of. Empty until this leader has chosen one.
    std::string witness;
    bool saved = false;
    /// Its nodes as last counted, less those that have gone since. Empty until this leader has counted.
    std::optional<std::size_t> nodes;

    bool hasBegun() const { return saved && !waitsForSecond; }
  };

  Rolls(const ClusterState& cluster, ChangeLog& changes) : cluster_(cluster), changes_(changes) {}

  void beginAtOnce() { atOnce_ = true; }
  /// Replaces what the namespace's status has said.
  void recall(const std::string& ns, const std::vector<RollReport>& rolls);
  /// The namespace's policies, or the counts of its rolls, may have changed.
  void review(const std::string& ns) {
    if (starts_.contains(ns) || !cluster_.policies().of(ns).empty()) unchecked_.insert(ns);
  }
  /// Before the node's usage is taken out of the counters. `record` may be null.
  void nodeGone(const Usage& usage, const model::Node& node, const model::Record* record);
  /// Counts the turn of a node that is gone, and is known by name no more.
  void countGone(const std::string& key, TurnOutcome outcome);
  void beginDue();
  std::optional<model::Instant> nextBegin() const { return begins_.nextDue(); }
  /// Only for the leader, once every node is counted.
  void update(const Counters& counters);

  void inherit(const Stored& stored);
  void markSaved(const Stored& stored);
  bool takeChanged() { return std::exchange(changed_, false); }
  Stored toStore() const;

  /// Null if there is none.
  const Start* find(const std::string& key) const;

 private:
  using OfNamespace = std::map<std::string, Start>;

  void begin(const BoundPolicy& policy);
  /// What the Lease or the nodes know of the policy's roll from before the policy had its name or its namespace.
  std::optional<model::RollStart> earlierStart(const BoundPolicy& policy) const;
  model::WallTime afterNewestNode() const;
  void keepWitness(const std::string& key, Start& start);
  void noteBegun(const std::string& key);
  /// Unless the Lease has no room for it.
  void add(const std::string& key, Start start);
  bool isInUse(const std::string& key) const;
  /// Forgets the oldest start that no policy names: of one namespace, or with none of any.
  bool forgetOne(const std::optional<std::string>& ns);

  const ClusterState& cluster_;
  ChangeLog& changes_;
  std::map<std::string, OfNamespace> starts_;
  /// By namespace and the roll's name.
  std::map<std::string, Stored> recalled_;
  std::set<std::string> unchecked_;
  TimedQueue begins_;
  std::size_t bytes_ = 0;
  bool changed_ = false;
  bool atOnce_ = false;
};

/// A node that the policy selects. Null if there is none.
const TrackedNode* anyNodeOf(const ClusterState& cluster, const BoundPolicy& policy);
bool selects(const BoundPolicy& policy, const TrackedNode* node);

/// The namespace of a startKey().
std::string tenantOfStart(const std::string& key);

}  // namespace draino::drain
