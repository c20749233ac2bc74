// Makes an engine that holds a copy of the cluster.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "draino/drain/engine.hpp"
#include "draino/plan/forecast.hpp"

namespace draino::plan {

/// By namespace; the platform policy has the empty one.
using Tenants = std::map<std::string, TenantForecast>;

inline model::Moment momentOf(const Inputs& inputs) {
  return {model::Instant(inputs.time.time_since_epoch()), inputs.time};
}

/// Without their reports.
Tenants readTenants(const Inputs& inputs, const Overrides& overrides);

std::vector<capacity::PodPtr> sharedPodsOf(const Inputs& inputs);

/// The last three take the place of the inputs' own. It has yet to take over as leader.
std::unique_ptr<drain::Engine> loadEngine(const Inputs& inputs, policy::Settings settings, const Tenants& tenants,
                                          const std::vector<capacity::PodPtr>& pods);

}  // namespace draino::plan
