// The nodes that wait for a slot.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "phases/decision.hpp"
#include "schedule/roll_order.hpp"

namespace draino::drain {

/// In the order in which they are served. Planned work and requests get what faults have left.
enum class Line : std::uint8_t { FaultCordons, Faults, Planned };

inline Line lineOf(ClaimKind kind, Effects effects) {
  if (!workOf(kind).urgent) return Line::Planned;
  return effects.hasAny({Effect::Take, Effect::Cordon}) ? Line::FaultCordons : Line::Faults;
}

inline Line lineOf(const Decision& decision) {
  return lineOf(decision.claim.kind, decision.effects);
}

/// What a node that no limit holds is to be decided for.
struct Offer {
  Line line = Line::FaultCordons;
  std::string policy;
  ClaimKind kind = ClaimKind::Fault;
};

inline Offer offerOf(const Decision& decision) {
  return {lineOf(decision), decision.claim.policy->id, decision.claim.kind};
}

/// Nodes that a limit holds stand in one queue for each QueueKey, and only the first is asked, so a slot that comes
/// free costs a decision or two however many wait. No queue is empty.
class Queues {
 public:
  struct Position {
    /// What has left service is finished before more does.
    bool inService = false;
    /// A node whose drain was stuck goes after those that have not been tried.
    int timesPostponed = 0;
    /// That of a notice.
    model::WallTime deadline = model::WallTime::min();
    Rank rank;
    /// For a fault, since when it has waited. Otherwise the oldest node comes first.
    model::Instant since = model::Instant::min();
    std::string node;

    auto operator<=>(const Position&) const = default;
  };

  Queues(const ServiceState& service, RollOrder& order) : service_(service), order_(order) {}

  /// Puts the node in the queues that the decision waits in, and in no other.
  void enqueue(const std::string& node, const Decision& decision);
  /// Has the node decided at the tenant's next turn, whatever the limits say.
  void offer(const std::string& node, const Offer& offer);
  void dequeue(const std::string& node);
  /// Moves the node to where its rank has it now.
  void rerank(const std::string& node);

  /// The tenants that have a node in line.
  std::vector<std::string> tenants(Line line) const;
  /// The first of the tenant's nodes, after that position, that no limit is known to hold.
  std::optional<Position> next(Line line, const std::string& tenant, const Position& after) const;

  /// Where another limit has come to hold a queue, changes the reason that its nodes share, and adds the namespaces
  /// that are shown it to `changed`.
  void updateReasons(std::set<std::string>& changed);
  bool reasonsAreStale() const { return reasonsAreStale_; }
  /// When time alone lifts a queue's limit, as of the last updateReasons().
  std::optional<model::Instant> nextOpening() const { return nextOpening_; }

 private:
  struct Name {
    Line line = Line::FaultCordons;
    std::string tenant;
    /// If empty, the queue of offered nodes.
    std::optional<QueueKey> key;

    auto operator<=>(const Name&) const = default;
  };
  struct Queue {
    std::set<Position> nodes;
    /// The nodes' NodeProgress::queueReason, so that a change costs the same however many wait. May be null.
    std::shared_ptr<Reason> reason;
    std::set<std::string> shownTo;
  };

  struct Membership {
    Name name;
    Position position;
    std::string policy;
  };

  Queue& join(const std::string& node, const Name& name, const std::string& policy, ClaimKind kind);
  /// The first from there on that needs no budget which is known to be spent.
  std::set<Position>::const_iterator firstFree(const Name& name, const Queue& queue,
                                               std::set<Position>::const_iterator from) const;
  std::optional<Reason> holdOf(const Name& name, const Queue& queue, Alarm& alarm) const;

  const ServiceState& service_;
  RollOrder& order_;
  std::map<Name, Queue> queues_;
  std::map<std::string, std::vector<Membership>> memberships_;
  std::optional<model::Instant> nextOpening_;
  bool reasonsAreStale_ = false;
};

}  // namespace draino::drain
