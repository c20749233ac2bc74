// What is left of a policy's planned work, and what sets its pace.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "draino/drain/estimate.hpp"
#include "view/node_view.hpp"

namespace draino::drain {

// The answers to the Engine's functions of the same names.
std::optional<WorkLeft> workLeft(const ServiceState& service, const std::string& policy);
std::vector<std::string> waitingIn(const ServiceState& service, const std::string& policy);
std::optional<Pace> paceOf(const ServiceState& service, const std::string& policy);

}  // namespace draino::drain
