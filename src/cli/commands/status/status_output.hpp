// Prints the status, as text or as JSON.
#pragma once

#include <cstddef>
#include <map>
#include <string>

#include "draino/cli/run.hpp"
#include "draino/status/view.hpp"
#include "draino/yaml/node.hpp"

namespace draino::cli {

/// By node, the most pods that its drain has been seen to have left. A node that is here gets a progress bar.
using DrainSizes = std::map<std::string, std::size_t>;

void printOverview(const status::View& view, const DrainSizes& sizes, const Console& console);
/// All that is known of each of the view's nodes.
void printNodeDetails(const status::View& view, const DrainSizes& sizes, const Console& console);
yaml::Node statusAsJson(const status::View& view);

}  // namespace draino::cli
