// Who is next.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "schedule/capacity_check.hpp"
#include "schedule/queues.hpp"

namespace draino::drain {

/// Each Line goes to the platform first, then round the waiting tenants, with one turn for each.
/// Each node is decided afresh in its turn, so it sees what those before it have taken.
class Scheduler {
 public:
  using Commit = std::function<void(const std::string& node, Decision)>;

  Scheduler(ServiceState& service, CapacityCheck& capacity, Actions& outbox, Commit commit)
      : service_(service), capacity_(capacity), outbox_(outbox), commit_(std::move(commit)) {}

  /// Has the node wait for the slots that the decision needs, and for no other.
  void enqueue(const std::string& node, const Decision& decision);
  void dequeue(const std::string& node);
  /// The node needs no more decisions.
  void forget(const std::string& node);
  /// A budget may have opened.
  void budgetsChanged() { requested_ |= budgetsRecheckedAt_.has_value(); }
  /// A slot may have come free.
  void request() { requested_ = true; }
  void forgetTenant(const std::string& ns);

  void run();
  std::optional<model::Instant> nextRun() const;

 private:
  struct TenantTurn {
    std::string tenant;
    /// No node up to here takes a slot in this run.
    Queues::Position passed;
  };
  enum class Served : std::uint8_t { One, Nobody, OutOfTime };

  /// Returns false if it must go on in the next run.
  bool goRound(Line line);
  std::vector<TenantTurn> turnsOf(Line line);
  /// Returns whether any node has moved.
  bool rerank();
  /// For a decision that takes no slot.
  void keepWaiting(const std::string& node, Decision decision);
  Served serve(Line line, TenantTurn& turn);
  void commitStart(const std::string& node, Decision decision, std::optional<capacity::Placement> placement);
  Served start(const std::string& node, Decision decision, std::optional<capacity::Placement> placement);

  ServiceState& service_;
  CapacityCheck& capacity_;
  Actions& outbox_;
  Commit commit_;
  RollOrder order_{service_};
  Queues queues_{service_, order_};
  /// Held for capacity, with their lines. They stay out of them until there may be room, or until they change.
  std::map<std::string, Offer> setAside_;
  std::map<std::pair<std::string, Line>, std::uint64_t> lastTurns_;
  std::uint64_t turns_ = 0;
  /// Set while nodes wait in a queue for a budget. Some of what they wait for ends with time alone.
  std::optional<model::Instant> budgetsRecheckedAt_;
  bool requested_ = false;
  bool unfinished_ = false;
};

}  // namespace draino::drain
