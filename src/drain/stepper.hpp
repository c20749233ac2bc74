#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "admission.hpp"
#include "decision.hpp"
#include "draino/drain/actions.hpp"
#include "recycler.hpp"

namespace draino::drain {

/// Keeps track of which nodes need another look, and turns decisions into actions.
///
/// A node that is touched is first refreshed (triggers, clocks and counts), which standbys do too, and then, if it has
/// a Case, decided.
class Stepper {
 public:
  explicit Stepper(World& world);

  void touch(const std::string& node) { stale_.insert(node); }
  /// Every node with a Case.
  void touchOpen();
  /// Every node whose drain has started.
  void touchDrains();
  /// Before a node is removed from the world.
  void forget(TrackedNode& tracked);
  /// The reports of the tenants whose policies select the node may have changed.
  void touchTenants(const TrackedNode& tracked);

  void budgetChanged(const std::string& ns);
  /// The namespace's policies have changed, and with them which of its pods stay.
  void protectionsChanged(const std::string& ns);
  /// Counts a pod in, or with a `step` of -1 out, if its node has a Case.
  void countPod(const model::Pod& pod, int step);
  /// A node came, went or was relabelled, which may change any tenant's outsideGrant.
  void nodeCountsChanged() { nodeCountsChanged_ = true; }

  void refresh();
  void refresh(TrackedNode& tracked);
  Actions step(bool mayAct);

  void takeOver(const model::Handover& handover);
  void handoverSaved(const model::Handover& handover);
  bool stillWanted(const model::NodePatch& patch);
  bool stillWanted(const model::Eviction& eviction);
  void finished(const model::NodePatch& patch, const model::Outcome& outcome);
  void finished(const model::Eviction& eviction, const model::Outcome& outcome);

  /// The actions that the next step returns.
  Actions& outbox() { return outbox_; }
  Admission& admission() { return admission_; }
  Recycler& recycler() { return recycler_; }

 private:
  void updateCase(TrackedNode& tracked, const Assessment& assessment, Alarm& alarm);
  void closeCase(TrackedNode& tracked);
  void tellNodeCounts(Alarm& wake);
  void setFootprint(TrackedNode& tracked, Footprint footprint);
  void publishHandover();
  void consider(TrackedNode& tracked);
  void commit(TrackedNode& tracked, Decision decision);
  void evict(TrackedNode& tracked, const std::vector<PodVerdict>& due, Alarm& alarm);
  void setReport(TrackedNode& tracked, NodeReport report);

  World& world_;
  Admission admission_;
  Recycler recycler_;
  Actions outbox_;
  std::set<std::string> stale_;
  TimedQueue refreshes_;
  /// In the order in which they fall due, so that nodes take turns when the eviction rate is short.
  TimedQueue decisions_;
  /// By pod UID, the node and the policy of each eviction in flight.
  std::map<std::string, Notice> evicting_;
  /// By namespace, then by node with a Case, how many pods there are.
  std::map<std::string, std::map<std::string, int>> podCounts_;
  bool nodeCountsChanged_ = false;
  model::Instant nextNodeCounts_;
  model::Handover published_;
  model::Handover saved_;
  bool breakersChanged_ = false;
  /// Before the first step, some policies may still be on their way.
  bool stepped_ = false;
};

}  // namespace draino::drain
