// When planned work ends, by arithmetic alone. It is cheap enough for every status.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

#include "draino/drain/reason.hpp"
#include "draino/policy/settings.hpp"

namespace draino::drain {

/// How long things take, where nothing is known of that.
struct Times {
  model::Duration action = std::chrono::minutes(5);
  model::Duration podStart = std::chrono::seconds(30);
  model::Duration podStop = std::chrono::seconds(10);

  model::Duration turn() const { return podStop + action + podStart; }
};

/// What is left of one policy's planned work.
struct WorkLeft {
  struct Wave {
    std::string name;
    /// With those that are in their turn.
    std::size_t nodes = 0;
    /// Each of them waits for a cause of its own.
    bool held = false;
  };

  /// When the first of those turns began, or can.
  model::WallTime from;
  /// The present one first.
  std::vector<Wave> waves;
  std::size_t canaries = 0;
  /// It cannot go on by itself: each node that is left is held, or the work that it goes after has stopped.
  bool stalled = false;
  model::Duration turn{};
  /// For each node, how many turns' time the budget with the most work needs.
  double budgetTurnsPerNode = 0;
  std::size_t selectedNodes = 0;
  std::size_t clusterNodes = 0;
  /// By the Namespace's draino/max-cordoned.
  std::size_t mostCordons = SIZE_MAX;
  /// Those that wait for jobs, or will.
  std::size_t nodesWithJobs = 0;
};

/// How many turns all the limits together let run at once. At least one.
std::size_t turnsAtOnce(const policy::Policy& policy, const policy::ClusterLimits& limits, const WorkLeft& work);

/// A canary, or the rest of a wave.
struct WaveTimes {
  std::string name;
  bool canary = false;
  std::size_t nodes = 0;
  model::WallTime from;
  model::WallTime until;
};

std::vector<WaveTimes> timesOfWaves(const policy::Policy& policy, const policy::ClusterLimits& limits,
                                    const WorkLeft& work);

model::WallTime endOfWork(const policy::Policy& policy, const policy::ClusterLimits& limits, const WorkLeft& work);

/// What keeps the next node of a policy's planned work from its turn.
struct Pace {
  Why why = Why::Healthy;
  /// For Why::Replacements: the name of a PodDisruptionBudget, or else a workload such as `Deployment/api`.
  std::string budget;
  std::string ns;

  auto operator<=>(const Pace&) const = default;
};

}  // namespace draino::drain
