// The policies that stay in a ConfigMap once the service has gone.
#pragma once

#include <optional>
#include <vector>

#include "draino/model/objects.hpp"
#include "draino/policy/settings.hpp"

namespace draino::cli {

/// Those of its text and of the last accepted one: the text may be broken, or have changed since the service stopped.
std::vector<policy::Policy> policiesLeftIn(const model::ConfigMap& configMap, const policy::Settings& settings);

/// Its `draino/roll-control` with every roll paused. Empty if that changes nothing.
std::optional<model::RollControl> withRollsPaused(const model::ConfigMap& configMap, const policy::Settings& settings);

}  // namespace draino::cli
