// Makes the data that the dashboard's page shows.
#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "commands/dashboard/forecasts.hpp"
#include "commands/dashboard/sources.hpp"

namespace draino::cli::dashboard {

class Documents {
 public:
  /// The JSON that the page reads under /api/: `view`, `history`, `audit`, `forecast`, `moves`, `selections`,
  /// `label/KEY`, `node/NAME`, `roll/POLICY`, and `report.csv/POLICY` or `report.json/POLICY`.
  /// Empty while it is still being made.
  std::optional<model::Result<std::string>> make(const std::string& name, const Sources& sources);

 private:
  Forecasts forecasts_;
};

/// How long one that is costly is kept. Zero for the others. For a tenant, most take a question to the service.
std::chrono::seconds lifeOf(const std::string& name, bool asTenant);

}  // namespace draino::cli::dashboard
