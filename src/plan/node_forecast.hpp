// Words a tenant's plan as an admin's is worded.
#pragma once

#include "draino/drain/preview.hpp"
#include "draino/plan/roll_forecast.hpp"

namespace draino::plan {

/// In the same words as a node of an offline run.
NodeForecast forecastOf(drain::NodePreview preview);
/// Gives each node of planned work its place in its policy's order: as forecast, or else the oldest first.
void numberTurns(std::vector<NodeForecast>& nodes, const std::vector<RollForecast>& rolls = {});

}  // namespace draino::plan
