// What a drain would do with each pod.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "claims/claim.hpp"

namespace draino::drain {

/// What the claim's drain would do with each pod. It places none.
DrainPlan planPods(const NodeView& view, const Claim& claim);
/// Adds what follows from the plan's placement.
void judgeRoom(const NodeView& view, const Claim& claim, DrainPlan& plan);
/// The answer to Engine::planDrain.
std::optional<DrainPlan> planDrain(const ServiceState& service, const std::string& node,
                                   const std::vector<capacity::Reservation>& taken);

}  // namespace draino::drain
