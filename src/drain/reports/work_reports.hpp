// How far each policy's planned work has got, and what became of each turn.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "view/node_view.hpp"

namespace draino::drain {

/// The policy's roll once that has begun. Otherwise its other planned work, if there is anything to say of that.
/// `policy` may be a request's id. With `forTenant`, it is as the policy's own namespace may read it.
std::optional<RollReport> workReport(const ServiceState& service, const std::string& policy, bool forTenant);

// The answers to the Engine's functions of the same names.
std::map<std::string, RollReport> rollReports(const ServiceState& service);
WorkDetails workDetails(const ServiceState& service, const std::string& policy, bool forTenant);
std::optional<TurnReport> turnReport(const ServiceState& service, const std::string& policy, const std::string& node,
                                     bool forTenant);
std::vector<TurnReport> turnsOfGoneNodes(const ServiceState& service, const std::string& policy, bool forTenant);

/// The Namespace whose draino/paused holds the work of `ns`. Empty if none does.
std::string pausingNamespace(const ServiceState& service, const std::string& ns);

}  // namespace draino::drain
