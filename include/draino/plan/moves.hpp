// When the nodes that run a namespace's pods will be drained. It names no policy, so the namespace may read it.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "draino/drain/engine.hpp"
#include "draino/drain/estimate.hpp"
#include "draino/plan/forecast.hpp"

namespace draino::plan {

struct Move {
  std::string node;
  /// The node is taken already.
  bool begun = false;
  /// Its turn lies between these, by arithmetic. Empty if it is held, or the work has stopped.
  std::optional<model::WallTime> from;
  std::optional<model::WallTime> until;
};

/// Judges one node at a time. The engine may change in between.
class MoveFinder {
 public:
  MoveFinder(const drain::Engine& engine, const policy::ClusterLimits& limits, std::string ns)
      : engine_(engine), limits_(limits), ns_(std::move(ns)) {}

  /// Empty if the node runs no pod of the namespace, or no drain of it is due.
  std::optional<Move> moveOf(const std::string& node);

 private:
  struct Schedule {
    std::optional<policy::Policy> policy;
    /// Empty if the work has stopped.
    std::vector<drain::WaveTimes> waves;
    /// By node, its place among those that only wait for their turn.
    std::map<std::string, std::size_t> places;
    std::set<std::string> gangNodes;
  };

  const Schedule& scheduleOf(const std::string& policy);

  const drain::Engine& engine_;
  const policy::ClusterLimits& limits_;
  std::string ns_;
  std::map<std::string, Schedule> schedules_;
};

/// As the service would answer now.
std::vector<Move> findMoves(const Inputs& inputs, const std::string& ns);

}  // namespace draino::plan
