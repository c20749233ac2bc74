#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "decision.hpp"

namespace draino::drain {

/// The pods of a drain by `owner` that need room elsewhere.
std::vector<PodPtr> podsToMove(const World& world, const TrackedNode& tracked, const Rule& owner);
/// Sets aside room for a drain that is starting, or that was found under way.
void bookDrain(World& world, TrackedNode& tracked, capacity::Placement placement);

/// Hands out cordon and drain slots: to the platform first, then round the waiting tenants in turn. Nodes that a limit
/// holds stand in one queue for each policy and slot, so a slot that comes free costs a decision or two, however many
/// wait.
class Admission {
 public:
  using Commit = std::function<void(TrackedNode&, Decision)>;
  /// Another limit holds the node now.
  using Retell = std::function<void(TrackedNode&, const Reason&)>;

  Admission(World& world, Commit commit, Retell retell)
      : world_(world), commit_(std::move(commit)), retell_(std::move(retell)) {}

  /// Puts the node in the queues that the decision waits in, and in no other.
  void enqueue(const TrackedNode& tracked, const Decision& decision);
  void dequeue(const std::string& node);
  /// A slot may have come free, or a waiting node may be able to take one.
  void request() { requested_ = true; }
  void forgetTenant(const std::string& ns);

  void run();
  std::optional<model::Instant> nextRun() const;

 private:
  /// The longest waiting node comes first.
  using Position = std::pair<model::Instant, std::string>;
  struct QueueName {
    Line line = Line::Cordon;
    std::string tenant;
    /// With no slot, the queue of nodes that are decided whenever it is the tenant's turn.
    std::optional<Slot> slot;
    std::string policy;

    auto operator<=>(const QueueName&) const = default;
  };
  struct Queue {
    /// For each node, whether its report gives this queue's reason.
    std::map<Position, bool> nodes;
    /// Empty if the nodes' reports may differ.
    Hold reason;
  };
  struct Turn {
    std::string tenant;
    /// No node up to here takes a slot in this run.
    Position passed;
  };
  enum class Served : std::uint8_t { One, Nobody, OutOfTime };

  Queue& join(const TrackedNode& tracked, const QueueName& name, bool givesReason);
  Hold holdOf(const QueueName& name, const Queue& queue, Alarm& alarm) const;
  TrackedNode* nextInLine(Line line, const std::string& tenant, const Position& after);
  void updateReasons();
  void heedRelief();
  void listMisfitsToRetry();
  bool runLine(Line line);
  std::vector<Turn> turnsOf(Line line);
  Served serve(Line line, Turn& turn);
  void start(TrackedNode& tracked, Decision decision, std::optional<capacity::Placement> placement);

  World& world_;
  Commit commit_;
  Retell retell_;
  std::map<QueueName, Queue> queues_;
  std::map<std::string, std::vector<std::pair<QueueName, Position>>> memberships_;
  /// When a drainBuffer that holds a queue ends.
  Alarm opening_;
  /// Held for capacity, with their tenants. They stay out of line until there may be room, or until they change.
  std::map<std::string, std::string> setAside_;
  /// The misfits that are still to be placed again since the last relief, longest waiting first.
  std::deque<std::string> toRetry_;
  std::map<std::pair<std::string, Line>, std::uint64_t> lastTurns_;
  std::uint64_t turns_ = 0;
  bool requested_ = false;
  bool unfinished_ = false;
  bool reasonsStale_ = false;
  bool anyMisfit_ = false;
  int placementsLeft_ = 0;
  model::Instant nextRelief_;
};

}  // namespace draino::drain
