// Keeps the forecasts of planned work, and the first of each roll, for what happens later to be held against.
#pragma once

#include <chrono>
#include <future>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "commands/dashboard/sources.hpp"
#include "draino/plan/roll_forecast.hpp"

namespace draino::cli::dashboard {

class Forecasts {
 public:
  /// A tenant asks the service. An admin's forecast takes seconds in a large cluster, so it is made on another thread,
  /// and this is the last one. Empty until there is one.
  std::optional<model::Result<yaml::Node>> document(const Sources& sources);

 private:
  using Clock = std::chrono::steady_clock;

  struct Made {
    model::WallTime at;
    /// By policy, the name of its roll at that time.
    std::map<std::string, std::string> rollNames;
    std::vector<plan::RollForecast> rolls;
    Clock::time_point againAt;
  };
  struct First {
    std::string roll;
    yaml::Node forecast;
  };

  void take(Made made);

  std::future<Made> making_;
  Clock::time_point againAt_;
  std::optional<yaml::Node> last_;
  /// By policy.
  std::map<std::string, First> first_;
};

}  // namespace draino::cli::dashboard
