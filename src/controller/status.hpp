#pragma once

#include <string>
#include <string_view>

#include "draino/drain/report.hpp"
#include "draino/drain/tenant.hpp"

namespace draino::controller {

/// The text of `draino/status`. Its lists are capped, so that it fits beside `draino/last-accepted`.
std::string renderStatus(const std::string& ns, const drain::TenantConfig& config, const drain::TenantReport& report,
                         const policy::Settings& settings);

/// The part of such a text that says whether the policy was accepted, and why not.
std::string_view verdictOf(std::string_view status);

}  // namespace draino::controller
