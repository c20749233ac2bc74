// Checks a policy against the nodes of a real cluster.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "cluster/cluster_data.hpp"
#include "files/policy_file.hpp"

namespace draino::cli {

/// What one policy would come to in a cluster.
struct ClusterCheck {
  std::size_t selectedNodes = 0;
  std::size_t outsideGrant = 0;
  /// The types of its conditions that no node reports.
  std::vector<std::string> unreportedConditions;
  std::vector<std::string> wouldCordon;
  std::vector<Finding> warnings;

  /// Indented lines.
  std::string text() const;
  yaml::Node json() const;
};

/// One for each of the config's policies, as if it alone were applied. `file` is for the warnings.
std::vector<ClusterCheck> checkInCluster(const FoundConfig& config, const std::string& file, const ClusterData& data);

}  // namespace draino::cli
