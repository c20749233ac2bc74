#pragma once

#include <optional>
#include <string>
#include <vector>

#include "pods/verdict.hpp"
#include "service_state.hpp"
#include "triggers/triggers.hpp"

namespace draino::drain {

/// The policy that owns the node, or would. Null if there is none.
const BoundPolicy* policyToPlan(const Triggers& triggers);
/// What the policy's drain would do with each pod. It places none.
DrainPlan planPods(const NodeView& view, const BoundPolicy& owner);
bool surgesPastBudget(const NodeView& view, const PodVerdict& verdict, const PdbCheck& check);
/// The answer to Engine::planDrain.
std::optional<DrainPlan> planDrain(const ServiceState& service, const std::string& node,
                                   const std::vector<capacity::Reservation>& taken);

}  // namespace draino::drain
