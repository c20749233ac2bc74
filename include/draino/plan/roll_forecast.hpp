// When each policy's planned work would end, from a run of the service's own engine in simulated time.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "draino/model/result.hpp"
#include "draino/plan/forecast.hpp"

namespace draino::plan {

/// What --assume gives. The rest is taken from history, or else from drain::Times.
struct AssumedTimes {
  std::optional<model::Duration> action;
  std::optional<model::Duration> podStart;
  std::optional<model::Duration> podStop;
};

/// Such as `action=5m,podStart=30s,podStop=10s`.
model::Result<AssumedTimes> parseAssumedTimes(std::string_view text);

/// Turns that follow each other in one wave. The times count from now.
struct WaveForecast {
  /// The value of the waveLabel.
  std::string name;
  bool canary = false;
  std::size_t nodes = 0;
  model::Duration from{};
  model::Duration until{};
};

/// The last takes in those for which there is no room.
std::vector<WaveForecast> atMost(std::vector<WaveForecast> waves, std::size_t most);

struct RollForecast {
  std::string policy;
  /// Those that have their turn to come, or are in it.
  std::size_t nodes = 0;
  /// Until the last turn that settles has.
  model::Duration takes{};
  /// Empty if none would.
  std::optional<model::WallTime> finishesAt;
  std::optional<model::WallTime> finishBy;
  std::vector<WaveForecast> waves;
  /// The nodes, in the order of their turns.
  std::vector<std::string> order;
  std::vector<std::string> neverDrained;
  /// As they stand at the end.
  std::vector<drain::GangReport> gangs;
  /// The name of a key, a flag or a budget.
  std::string limitedBy;
  /// The budget's namespace. Empty for any other limit.
  std::string limitedIn;
  /// The limit as it was tried again, such as `maxConcurrentDrains: 4`. Empty if it was not.
  std::string raisedTo;
  model::Duration gain{};
  /// For people: the times that it went by, and where each is from.
  std::string times;
  /// The work is too large for the engine to be run through all of it, so the rest is worked out by arithmetic.
  bool estimated = false;

  bool isLate() const { return finishBy && (!neverDrained.empty() || finishesAt > finishBy); }
};

/// By policy, for each that has planned work to do. A dry run is taken as if it acted.
std::vector<RollForecast> forecastRolls(const Inputs& inputs, const Overrides& overrides, const AssumedTimes& assumed);

/// Brings what one moment shows of the nodes in line with how the whole work goes.
void applyForecasts(const std::vector<RollForecast>& rolls, std::vector<NodeForecast>& nodes);

}  // namespace draino::plan
