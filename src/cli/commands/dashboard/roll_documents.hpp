// Makes the data of a roll's view: what has happened, the forecast, and the report.
#pragma once

#include <map>
#include <string>

#include "commands/dashboard/sources.hpp"

namespace draino::cli::dashboard {

/// The turns of the policy's planned work, added up by wave.
model::Result<yaml::Node> rollDocument(const Sources& sources, const std::string& policy);
model::Result<yaml::Node> reportDocument(const Sources& sources, const std::string& policy, bool asCsv);

/// Remembers the first forecast of each roll, for what happens later to be held against.
class Forecasts {
 public:
  model::Result<yaml::Node> document(const Sources& sources);

 private:
  struct First {
    std::string roll;
    yaml::Node forecast;
  };

  /// By policy.
  std::map<std::string, First> first_;
};

}  // namespace draino::cli::dashboard
