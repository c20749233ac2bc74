// The forecast in the running service's answer to a tenant.
#pragma once

#include <optional>
#include <string>

#include "draino/plan/answerer.hpp"
#include "rolls/forecaster.hpp"

namespace draino::plan {

/// It runs on a copy of the tenant's own nodes and pods alone, of a bounded size.
class TenantForecaster {
 public:
  /// The engine and the settings must outlive it.
  TenantForecaster(const drain::Engine& engine, const policy::Settings& settings, const std::string& ns,
                   drain::TenantConfig config, const AssumedTimes& assumed);

  /// Returns false once there is nothing left to do.
  bool advance() { return forecaster_ && forecaster_->advance(); }
  /// Call it once, at any time.
  void finish(Answer& answer);

 private:
  const drain::Engine& engine_;
  const policy::Settings& settings_;
  std::string ns_;
  AssumedTimes assumed_;
  Inputs inputs_;
  std::optional<Forecaster> forecaster_;
};

}  // namespace draino::plan
