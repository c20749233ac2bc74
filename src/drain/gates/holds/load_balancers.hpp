// Gives load balancers time to drop a node before its pods go.
#pragma once

#include "gates/gates.hpp"

namespace draino::drain::gates {

inline std::optional<Hold> loadBalancers(const NodeView& view, const Claim& claim) {
  const model::Record* record = view.record();
  if (record == nullptr || !record->excludedAt) return std::nullopt;
  const model::Moment due = view.tracked().excludedSince + claim.settings().loadBalancerDelay;
  if (view.passed(due.steady)) return std::nullopt;
  return Reason{Why::LoadBalancers, "loadBalancerDelay lasts until " + model::formatTimestamp(due.wall)};
}

}  // namespace draino::drain::gates
