// The loop: it wakes the nodes that a change concerns, refreshes them, decides them, and carries the decisions out.
#pragma once

#include <functional>
#include <set>
#include <string>

#include "gangs/planner.hpp"
#include "memory/handover_sync.hpp"
#include "reports/announcer.hpp"
#include "reports/failure_news.hpp"
#include "schedule/scheduler.hpp"
#include "schedule/turn_keeper.hpp"
#include "writers/pod_reconciler.hpp"
#include "writers/recycler.hpp"
#include "writers/repairer.hpp"
#include "writers/tainter.hpp"

namespace draino::drain {

/// To refresh a node is to read its claims and count it for the limits, which standbys do too. Only a node that has a
/// NodeProgress is decided, and only by the leader.
class Reconciler {
 public:
  Reconciler(ClusterState& cluster, ServiceState& service) : cluster_(cluster), service_(service) {}

  // What only a pair of versions can tell. Each follows the change of the ClusterState; `before` may be null.
  void nodeSeen(const capacity::NodePtr& before, const model::Node& after, bool changed, bool listed);
  void podSeen(const model::Pod* before, const model::Pod& after);
  void podGone(const model::Pod& pod);
  void podsListed();
  void podsRead(const std::string& node, std::vector<model::Pod> pods);
  /// Before the node is removed from the ClusterState.
  void nodeGone(const std::string& node);

  Actions run(bool mayAct);
  void takeOver(const model::Handover& handover);
  void handoverSaved(const model::Handover& handover) { handover_.saved(handover); }
  /// Takes in all that has changed. It must come before stillWanted().
  void refreshWoken();
  bool stillWanted(const model::NodePatch& patch);
  bool stillWanted(const model::Eviction& eviction);
  bool stillWanted(const model::PodPatch& patch);
  bool stillWanted(const model::RepairCall& call) const { return repairer_.stillWanted(call); }
  void finished(const model::NodePatch& patch, const model::Outcome& outcome);
  void finished(const model::Eviction& eviction, const model::Outcome& outcome);
  void finished(const model::PodPatch& patch, const model::Outcome& outcome) { patcher_.finished(patch, outcome); }
  void finished(const model::RepairCall& call, const model::Outcome& outcome) { repairer_.finished(call, outcome); }

  void policiesExpired();
  void forgetTenant(const std::string& ns);
  void forgetLeaseReads() { outbox_.heartbeatsToRead.clear(); }
  bool hasRun() const { return hasRun_; }
  const Recycler& recycler() const { return recycler_; }
  const Evictor& evictor() const { return evictor_; }

 private:
  void wake();
  void wake(const Subscriber& subscriber);
  void refresh(const std::string& node);
  void closeProgress(const std::string& node);
  void countUsage(const NodeView& view);
  void setUsage(Usage& before, Usage usage);
  void reconcile(const std::string& node);
  void resumeDrain(const std::string& node, NodeProgress& progress);
  void commit(const std::string& node, Decision decision);
  /// Null unless the node is still at the version that the patch was made for.
  NodeProgress* progressFor(const model::NodePatch& patch) const;
  model::Instant now() const { return cluster_.now().steady; }

  ClusterState& cluster_;
  ServiceState& service_;
  /// What the next run returns.
  Actions outbox_;
  Announcer announcer_{service_, outbox_};
  Evictor evictor_{cluster_, service_, outbox_};
  PodPatcher patcher_{service_, evictor_, outbox_};
  PodReconciler pods_{service_, evictor_, patcher_, outbox_};
  Recycler recycler_{service_, evictor_, patcher_, outbox_};
  Tainter tainter_{service_, outbox_};
  Repairer repairer_{service_, outbox_};
  CapacityCheck capacity_{service_};
  Scheduler scheduler_{service_, capacity_, outbox_, std::bind_front(&Reconciler::commit, this)};
  HandoverSync handover_{service_};
  TurnKeeper turns_{service_, std::bind_front(&Reconciler::setUsage, this)};
  GangPlanner gangs_{service_};
  FailureNews failureNews_{service_, outbox_};
  std::set<std::string> woken_;
  TimedQueue refreshes_;
  /// In the order in which they fall due, so that nodes take turns when the eviction rate is short.
  TimedQueue decisions_;
  /// Before the first run, some policies may still be on their way.
  bool hasRun_ = false;
};

}  // namespace draino::drain
