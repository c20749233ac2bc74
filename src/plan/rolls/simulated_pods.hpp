// Stands in for the Eviction API, the workloads' controllers, the scheduler and the kubelets.
#pragma once

#include <deque>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "rolls/agenda.hpp"
#include "rolls/scene.hpp"

namespace draino::plan {

/// Every pod that was Ready is replaced by one that will be. No operator opens a budget, and no autoscaler adds a node.
class SimulatedPods {
 public:
  SimulatedPods(const Scene& scene, const Rules& rules, drain::Engine& engine, Agenda& agenda);

  /// The pod and its replacement take `delay` longer.
  void evict(const model::Eviction& eviction, model::Duration delay);
  void patch(const model::PodPatch& patch);
  void nodeRebooted(const std::string& node);
  void nodeUncordoned(const std::string& node);
  /// Schedules the new pods, and brings the budgets up to date. Returns whether the engine was told anything.
  bool flush();

 private:
  /// A pod that has yet to be bound, or to be Ready.
  struct Newcomer {
    /// The one that it replaces.
    capacity::PodPtr old;
    model::Uid uid;
    /// Null if it is under none.
    model::Pdb* budget = nullptr;
    bool becomesReady = true;
    model::Duration delay{};
  };

  void raiseBudgets(const Rules& rules);
  void resume(const capacity::PodPtr& pod);
  model::Pdb* budgetOf(const model::Pod& pod);
  void countHealthy(model::Pdb* budget, int delta);
  void stop(const capacity::PodPtr& pod, model::Duration wait, std::optional<Newcomer> replacement);
  Newcomer replacementOf(const capacity::PodPtr& pod, model::Pdb* budget);
  model::Pod podOf(const Newcomer& newcomer, const std::string& node) const;
  /// Binds those that fit on the nodes, or with none on any, and returns the rest. They all leave one node.
  std::vector<Newcomer> place(std::vector<Newcomer> newcomers, std::set<std::string> nodes);
  std::set<std::string> nextPatchedNodes();
  void bind(const Newcomer& newcomer, const std::string& node);
  void startAfter(model::Duration wait, model::Pod pod, model::Pdb* budget);
  void dropReplacementOf(const model::Pod& detached);

  const Scene& scene_;
  drain::Engine& engine_;
  Agenda& agenda_;
  std::map<std::pair<std::string, std::string>, model::Pdb> budgets_;
  std::set<model::Pdb*> changedBudgets_;
  /// By the node that they leave.
  std::map<std::string, std::vector<Newcomer>> unplaced_;
  std::map<std::string, std::vector<Newcomer>> waiting_;
  /// By UID, the budget of each bound pod that will be Ready.
  std::map<model::Uid, model::Pdb*> starting_;
  /// By the UID of a detached pod: itself as it was, and its replacement as last put.
  std::map<model::Uid, std::pair<capacity::PodPtr, model::Pod>> surges_;
  /// The scheduler prefers nodes without the taint draino/outdated. They take pods in turn.
  std::deque<std::string> patched_;
  std::uint64_t lastId_ = 0;
};

}  // namespace draino::plan
