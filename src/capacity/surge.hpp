// Whether a pod's own rules leave its replacement a node while the pod still runs.
#pragma once

#include <cstddef>
#include <optional>

#include "inventory.hpp"

namespace draino::capacity {

/// See Cluster::ruleAgainstSurge. The work is added to `steps`.
std::optional<Rule> findRuleAgainstSurge(const Inventory& inventory, const model::Pod& pod, std::size_t& steps);

}  // namespace draino::capacity
