// The settings under which a node's request is served.
#pragma once

#include <algorithm>
#include <memory>
#include <string>

#include "draino/drain/report.hpp"
#include "state/policy_set.hpp"

namespace draino::drain {

/// They are the flags' defaults, less what would pace or repeat the request. They outlast the annotation for as long
/// as the record names it, so that the node is released and not orphaned. Usually null.
inline std::shared_ptr<const BoundPolicy> requestSettingsOf(const model::Node& node, const policy::Settings& settings) {
  const bool recorded = node.record && model::isRequestPolicy(node.record->policy);
  if (!node.maintenance.request && !recorded) return nullptr;
  const model::DrainRequest request = node.maintenance.request
                                          ? *node.maintenance.request
                                          : model::DrainRequest{.ns = std::string(tenantOf(node.record->policy))};
  auto spec = std::make_shared<policy::Policy>(settings.defaults);
  spec->ns = request.ns;
  spec->drainBuffer = {};
  spec->maxCordoned = {SIZE_MAX};
  spec->uncordonAfter = {model::Duration::zero()};
  spec->afterDrain.assign(request.then.empty() ? 0 : 1, request.then);
  if (!request.ns.empty()) spec->maxGracePeriod = std::min(spec->maxGracePeriod, settings.gracePeriodLimit);
  BoundPolicy policy{std::move(spec), model::requestPolicyId(request.ns)};
  if (request.ns.empty()) policy.alsoEvicts = request.evict;
  return std::make_shared<BoundPolicy>(std::move(policy));
}

}  // namespace draino::drain
