#pragma once

#include <optional>
#include <string>
#include <vector>

#include "pods/recycler.hpp"

namespace draino::drain {

// The answers to the Engine's functions of the same names.

ClusterReport clusterReport(const ServiceState& service);
TenantReport tenantReport(const ServiceState& service, const Recycler& recycler, const std::string& ns);
std::optional<NodeReport> nodeReport(const ServiceState& service, const std::string& node);
std::optional<DrainPlan> planDrain(const ServiceState& service, const std::string& node,
                                   const std::vector<capacity::Reservation>& taken);

}  // namespace draino::drain
