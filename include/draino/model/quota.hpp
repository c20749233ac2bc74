// A ResourceQuota, as far as it can refuse one more pod.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "draino/model/pod.hpp"

namespace draino::model {

struct Quota {
  /// One of `scopes`, or a requirement of `scopeSelector`.
  struct Scope {
    std::string name;
    std::string op = "Exists";
    std::vector<std::string> values;

    bool operator==(const Scope&) const = default;
  };

  std::string ns;
  std::string name;
  /// By the quota's name for a resource, `hard` less `used`. CPU is in thousandths.
  std::vector<std::pair<std::string, std::int64_t>> left;
  std::vector<Scope> scopes;

  /// The resource of which too little is left for so many more of a Deployment's pods, if there is any.
  std::optional<std::string> lackFor(const PodShape& pod, int copies) const;
  bool operator==(const Quota&) const = default;
};

}  // namespace draino::model
