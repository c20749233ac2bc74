// Keeps each policy's plans for its gangs up to date.
#pragma once

#include <map>
#include <optional>
#include <string>
#include "draino/drain/timed_queue.hpp"
#include "gangs/departure.hpp"
#include "memory/service_state.hpp"

namespace draino::drain {

/// Makes ServiceState::gangPlans of what the nodes have told. A policy that is costly to plan is planned less often.
class GangPlanner {
 public:
  explicit GangPlanner(ServiceState& service) : service_(service) {}

  void wake(const std::string& policy);
  void run();
  std::optional<model::Instant> nextRun() const { return due_.nextDue(); }
  /// What a standby has worked out was never acted on, and must be checked anew.
  void takeOver();

 private:
  struct OfPolicy {
    /// By turn.
    std::map<std::string, Departure> departures;
    model::Instant restsUntil;
  };

  void replan(const std::string& id);
  /// Forgets the turns that have no node left, and returns the gangs that the others have let go.
  static std::set<std::string> reviewDepartures(const ServiceView& view, const GangNodes& nodes, OfPolicy& known);

  ServiceState& service_;
  std::map<std::string, OfPolicy> policies_;
  TimedQueue due_;
};

}  // namespace draino::drain
