// Finds the policies in a user's file.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "draino/model/objects.hpp"
#include "draino/policy/parse.hpp"
#include "files/finding.hpp"
#include "files/input.hpp"

namespace draino::cli {

/// One namespace's policies, as found in a file.
struct FoundConfig {
  /// What the service would see once it is applied. A bare policy is its `config.yaml`.
  model::ConfigMap configMap;
  /// Empty if there is any error.
  std::vector<policy::Policy> policies;
  policy::Workloads workloads;
  bool valid = false;
};

struct PolicyFile {
  std::vector<FoundConfig> configs;
  std::vector<Finding> findings;
  /// The ConfigMaps that the service would pass over because of their names.
  std::vector<std::string> otherConfigMaps;
};

/// Reads a bare policy, or the policy ConfigMaps of a manifest. `ns` is for those that name no namespace.
/// With `maybeUnrelated`, as for a file found in a directory, text that does not look like a policy is passed over,
/// valid YAML or not.
PolicyFile readPolicyFile(const InputFile& file, const std::string& ns, const policy::Settings& settings,
                          bool maybeUnrelated = false);

/// The error for input that holds no policy, though it may hold `others`, ConfigMaps of other names.
Finding noPolicyFound(const policy::Settings& settings, std::span<const std::string> others);

}  // namespace draino::cli
