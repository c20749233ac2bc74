// Makes the data of a roll's view: what has happened, and the report.
#pragma once

#include <string>

#include "commands/dashboard/sources.hpp"

namespace draino::cli::dashboard {

/// The turns of the policy's planned work, added up by wave.
model::Result<yaml::Node> rollDocument(const Sources& sources, const std::string& policy);
model::Result<yaml::Node> reportDocument(const Sources& sources, const std::string& policy, bool asCsv);

}  // namespace draino::cli::dashboard
