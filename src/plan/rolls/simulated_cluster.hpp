// Drives an engine through simulated time, and stands in for the API server and the machines.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "rolls/simulated_pods.hpp"

namespace draino::plan {

/// Every action works, and a person releases each node that has none.
class SimulatedCluster {
 public:
  /// Both must outlive it.
  SimulatedCluster(const Scene& scene, const Rules& rules);

  /// Carries out one pass of the engine. Returns false if nothing is left to do at this time.
  bool act();
  /// Empty if nothing more will ever happen.
  std::optional<model::Instant> next() const;
  void moveTo(model::Instant time);

  /// The nodes on which a turn may have ended since the last call.
  std::vector<std::string> takeEnded() { return std::exchange(ended_, {}); }
  std::size_t evictions() const { return evictions_; }
  const drain::Engine& engine() const { return *engine_; }
  model::Moment now() const { return agenda_.now(); }
  /// Null if there is none.
  const policy::Policy* policyNamed(const std::string& id) const;

 private:
  void apply(const model::NodePatch& patch);
  void evict(const std::vector<model::Eviction>& evictions);
  void put(model::Node node);
  /// Has an agent or a person answer the node's record.
  void answer(const model::Node& node);
  /// For a node whose action has worked already, and whose turn has yet to settle.
  void finishBoot(const model::Node& node);
  void patchMachine(model::Node& node);

  const Scene& scene_;
  const Rules& rules_;
  std::unique_ptr<drain::Engine> engine_;
  Agenda agenda_;
  SimulatedPods pods_;
  std::optional<model::Instant> wakeAt_;
  /// When --eviction-rate would have let the last one go out.
  model::Instant evictedUntil_;
  /// By node, the start of the action or the cordon that was last answered.
  std::map<std::string, model::WallTime> answered_;
  std::vector<std::string> ended_;
  std::uint64_t version_ = 0;
  std::size_t evictions_ = 0;
};

}  // namespace draino::plan
