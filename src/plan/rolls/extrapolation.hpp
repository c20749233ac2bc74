// Carries a run that was cut short on to its end, at the pace that it has shown.
#pragma once

#include <vector>

#include "draino/drain/estimate.hpp"
#include "draino/plan/roll_forecast.hpp"

namespace draino::plan {

/// One policy's planned work. The times of its turns and waves count from the start of the run.
struct Unfinished {
  const policy::Policy* policy = nullptr;
  drain::WorkLeft left;
  /// Those that have settled, by their start.
  std::vector<WaveForecast> turns;
  std::vector<WaveForecast> later;
};

/// Fills in each one's later waves. Nodes that are held for a cause of their own are left out.
void extrapolateWaves(std::vector<Unfinished>& work, const policy::ClusterLimits& limits, model::WallTime start,
                      model::WallTime now);

}  // namespace draino::plan
