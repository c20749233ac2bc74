// Gives the dashboard the result of `drainoctl history`.
#pragma once

#include <string>
#include <vector>

#include "draino/plan/requests.hpp"
#include "draino/yaml/node.hpp"

namespace draino::cli {

/// What `drainoctl history -o json` prints.
yaml::Node historyAsJson(const std::vector<plan::NodeStanding>& nodes, const std::vector<std::string>& notes);

}  // namespace draino::cli
