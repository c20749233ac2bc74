// Prints when planned work would end, with its waves on a time line.
#pragma once

#include <vector>

#include "draino/cli/run.hpp"
#include "draino/plan/roll_forecast.hpp"
#include "draino/yaml/node.hpp"

namespace draino::cli {

/// The limit that sets the pace, and what raising it would gain. Empty if there is nothing to say.
std::string paceText(const plan::RollForecast& roll);
void printForecasts(const std::vector<plan::RollForecast>& rolls, const Console& console);
yaml::Node forecastsAsJson(const std::vector<plan::RollForecast>& rolls);

}  // namespace draino::cli
