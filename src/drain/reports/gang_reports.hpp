// Tells of the gangs in a policy's planned work.
#pragma once

#include <string>
#include <vector>
#include "draino/drain/roll_report.hpp"
#include "gangs/gang_set.hpp"
#include "memory/service_state.hpp"

namespace draino::drain {

/// Those that it has yet to move, and those that it has. The most urgent first.
std::vector<GangReport> gangReports(const ServiceState& service, const std::string& policy, bool forTenant);

/// Gives the report the first few of these, and their number.
template <class Nodes>
void setNodes(GangReport& report, const Nodes& nodes) {
  report.nodeCount = nodes.size();
  report.nodes.assign(
      nodes.begin(),
      std::next(nodes.begin(), static_cast<std::ptrdiff_t>(std::min(nodes.size(), kMostNamedGangNodes))));
}

}  // namespace draino::drain
