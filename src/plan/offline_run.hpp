// Runs the engine on a copy of the cluster.
#pragma once

#include <map>
#include <string>

#include "draino/drain/engine.hpp"
#include "draino/plan/forecast.hpp"

namespace draino::plan {

/// What the patches to one node add up to.
struct AppliedPatches {
  bool cordoned = false;
  bool uncordoned = false;
  bool startedDrain = false;
  bool released = false;
};

/// Drives an engine as the service does, but its patches apply only to a copy of the nodes, and its evictions are never
/// sent.
class OfflineRun {
 public:
  /// With `acts` off, the engine only takes in the cluster as it is.
  OfflineRun(const Inputs& inputs, const Overrides& overrides, bool acts = true);

  /// Has the engine begin rolls and judge the turns of nodes that are gone. Returns its writes, which are not applied.
  drain::Actions decide();

  /// Takes back the turns that this run has begun, as they will be over when the next node's comes. The engine's
  /// reports on nodes are of no use afterwards.
  void takeBackTurns(const Inputs& inputs);

  const drain::Engine& engine() const { return *engine_; }
  /// The limits in use, here and in the tenants' reports, and the counts of planned work are those before any patch.
  const drain::ClusterReport& cluster() const { return cluster_; }
  const std::map<std::string, TenantForecast>& tenants() const { return tenants_; }
  /// With the patches applied, by name.
  const std::map<std::string, model::Node>& nodes() const { return nodes_; }
  AppliedPatches appliedTo(const std::string& node) const;
  std::chrono::seconds gracePeriodOf(const model::Pod& evicted) const { return gracePeriods_.at(evicted.uid); }

 private:
  void showWork(const std::map<std::string, drain::RollReport>& work);
  void carryOut(const drain::Actions& actions);
  void runUntilStill(model::Instant now);
  void apply(const model::NodePatch& patch);

  std::map<std::string, TenantForecast> tenants_;
  std::unique_ptr<drain::Engine> engine_;
  drain::ClusterReport cluster_;
  std::map<std::string, model::Node> nodes_;
  std::map<std::string, AppliedPatches> applied_;
  std::map<std::string, std::chrono::seconds> gracePeriods_;
};

}  // namespace draino::plan
