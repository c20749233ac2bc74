// Works out the forecasts in small steps: one run as things are, and then one for each limit that may set the pace.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "rolls/limits.hpp"
#include "rolls/roll_run.hpp"

namespace draino::plan {

class Forecaster {
 public:
  /// The inputs must outlive it.
  Forecaster(const Inputs& inputs, Tenants tenants, const AssumedTimes& assumed, bool roomElsewhere = false);

  /// Returns false once there is nothing left to do.
  bool advance();
  /// False until the first run has ended.
  bool hasForecasts() const { return !candidates_.empty() || done_; }
  /// Call it once. A limit that has not been tried by then has its gain estimated.
  std::vector<RollForecast> finish();

 private:
  struct Candidate {
    PaceLimit limit;
    model::Duration held{};
    /// For budgets: the one that held longest comes first.
    std::vector<drain::Pace> budgets;
    std::optional<model::Duration> gain;
  };

  void listCandidates();
  /// Empty unless the times that the run goes by are too long for a turn to settle.
  std::optional<std::string> timeoutThatHalts(const policy::Policy& policy) const;
  Rules raised(std::size_t round) const;

  Scene scene_;
  Rules rules_;
  std::optional<RollRun> run_;
  std::map<std::string, RollRun::Work> work_;
  /// By policy, those that held it longest first.
  std::map<std::string, std::vector<Candidate>> candidates_;
  /// How many runs have ended.
  std::size_t runs_ = 0;
  bool done_ = false;
};

/// For work that is too large to run.
RollForecast estimateOf(const policy::Policy& policy, const policy::ClusterLimits& limits, const drain::WorkLeft& work,
                        model::WallTime now);

inline bool hasWorkToForecast(const policy::Policy& policy) {
  return !policy.roll.empty() || policy.hasRecurringWork();
}

}  // namespace draino::plan
