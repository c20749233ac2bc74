// The limits that can set the pace of planned work, and how a forecast tries raising each.
#pragma once

#include <span>
#include <string>

#include "draino/drain/estimate.hpp"

namespace draino::plan {

struct PaceLimit {
  drain::Why why;
  std::string_view name;
  /// Returns the setting as it then is. Null for a limit that a forecast cannot raise by itself.
  std::string (*raise)(policy::Policy& policy, policy::ClusterLimits& limits) = nullptr;
};

std::span<const PaceLimit> paceLimits();

/// The one that held the node for that reason. Any other hold goes by its word.
PaceLimit limitFor(drain::Why why, const policy::ClusterLimits& limits, std::size_t clusterNodes);

}  // namespace draino::plan
