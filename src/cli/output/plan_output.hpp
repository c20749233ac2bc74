// Prints a plan, as text or as JSON.
#pragma once

#include <string>
#include <vector>

#include "draino/cli/run.hpp"
#include "draino/plan/forecast.hpp"
#include "draino/yaml/node.hpp"

namespace draino::cli {

/// One line for each node, and then each node's pods and their destinations.
void printNodePlans(const std::vector<plan::NodeForecast>& nodes, const Console& console);
/// A sentence for each drain that would not complete.
void printObstacles(const std::vector<plan::NodeForecast>& nodes, const Console& console);
/// Prints nothing if there are none. `lead` starts the heading.
void printOutages(const std::vector<drain::Outage>& outages, const Console& console, std::string_view lead = "");
yaml::Node outagesAsJson(const std::vector<drain::Outage>& outages);

void printPodPlans(const std::vector<plan::PodForecast>& pods, const Console& console);

yaml::Node nodePlanAsJson(const plan::NodeForecast& node);
yaml::Node podPlansAsJson(const std::vector<plan::PodForecast>& pods);

}  // namespace draino::cli
