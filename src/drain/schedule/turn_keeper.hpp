// Keeps the turns that must outlast their nodes.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "draino/drain/timed_queue.hpp"
#include "turns/review.hpp"

namespace draino::drain {

/// Has each open or failed turn copied to the Lease, sees the turn of a node that is gone to its end, and keeps the
/// list of failures. Only a leader with current caches touches the copies: a node that a stale cache lacks is not gone.
class TurnKeeper {
 public:
  /// Replaces the first with the second, and in the limits' sums too.
  using Recount = std::function<void(Usage& before, Usage after)>;

  TurnKeeper(ServiceState& service, Recount count) : service_(service), count_(std::move(count)) {}

  /// `turns` are the node's currentTurns().
  void nodeRefreshed(const NodeView& view, const model::Turns& turns);
  /// Those of `turns`, and those that a patch which is on its way records.
  void countFailures(const NodeView& view, model::Turns turns);
  /// Before the node is removed from the ClusterState. `usage` is the node's.
  void nodeGone(const NodeView& view, const Usage& usage);
  void takeOver(const model::Handover& handover);

  void setActing(bool acting) { acting_ = acting; }
  void wake(const std::string& turn) { due_.hasten(turn, service_.cluster.now().steady); }
  /// Does nothing unless it is acting.
  void run();
  std::optional<model::Instant> nextRun() const { return due_.nextDue(); }

 private:
  void store(const std::string& node);
  void reviewTurn(const std::string& id);
  void forget(const std::string& id);
  /// Whether the copy of a gone node's turn is still of use.
  bool isWorthKeeping(const ServiceView& view, const model::StoredTurn& stored, const Concerned& concerned) const;
  void countControlPlane();

  ServiceState& service_;
  Recount count_;
  bool acting_ = false;
  /// By node, the copies as they should be. A node that has none is listed only until that is stored.
  std::map<std::string, std::vector<model::StoredTurn>> unstored_;
  TimedQueue due_;
};

/// The id by which the platform says that the control plane is meant to be smaller. Empty unless a node is missing.
std::string controlPlaneExcuse(const ServiceState& service);

}  // namespace draino::drain
