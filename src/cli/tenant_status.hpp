#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "draino/model/objects.hpp"

namespace draino::cli {

/// A ConfigMap's `draino/status`, which its tenant could have written too.
struct TenantStatus {
  struct Node {
    std::string name;
    std::string state;
    std::string reason;
    /// The reason counts pods of other namespaces, and does not name them.
    bool hidesPods = false;
  };

  struct Config {
    std::string name;
    std::size_t selectedNodes = 0;
    std::size_t outsideGrant = 0;
    std::vector<Node> nodes;
    /// Those that the list had no room for.
    std::size_t moreNodes = 0;
    std::string recycling;
  };

  bool accepted = false;
  std::vector<std::string> errors;
  std::vector<std::string> warnings;
  std::vector<Config> configs;
};

/// Empty if the annotation is missing, damaged or of another version.
std::optional<TenantStatus> readTenantStatus(const model::ConfigMap& configMap);

}  // namespace draino::cli
