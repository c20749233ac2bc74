// How long actions and pods take, by --assume or by what the cluster remembers.
#pragma once

#include <map>
#include <string>

#include "draino/drain/estimate.hpp"
#include "draino/plan/roll_forecast.hpp"

namespace draino::plan {

class KnownTimes {
 public:
  KnownTimes(const Inputs& inputs, const AssumedTimes& assumed);

  /// With no name, the time that a person takes.
  model::Duration ofAction(const std::string& name) const;
  /// For its replacement.
  model::Duration toStart(const model::Pod& pod) const;
  model::Duration toStop() const;
  model::Duration turnOf(const policy::Policy& policy) const;

  /// For people.
  std::string describe(const policy::Policy& policy) const;

 private:
  AssumedTimes assumed_;
  std::map<std::string, model::Duration> actions_;
  std::optional<model::Duration> podStart_;
  std::optional<model::Duration> podStop_;
};

}  // namespace draino::plan
