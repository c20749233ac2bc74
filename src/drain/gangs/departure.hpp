// When the gangs of a turn that has begun may go.
#pragma once

#include <optional>
#include <vector>
#include "gangs/gang_set.hpp"
#include "gangs/landing.hpp"

namespace draino::drain {

/// What only the leader remembers of a turn that has begun.
struct Departure {
  std::map<std::string, model::Instant> leaving;
  /// By key, how many pods each had as this leader let it go.
  std::map<std::string, std::size_t> podsAtStart;
  /// The gangs that may restart a second time. Not those that have landed on its nodes since it began.
  std::optional<std::set<std::string>> mayRestartAgain;
  /// Since when its gangs have been kept by something that may never pass.
  std::optional<model::Instant> stuckSince;
  /// Once set, it stays until the last node has been given back.
  std::optional<Hold> givesUp;
};

/// The one place that lets a gang go, so all that promises a single restart is checked here afresh. `sets` are those
/// with a node in the turn. `anyJustLeft` is whether the slots have yet to count a gang that this pass has let go.
/// Returns the other nodes that must join it.
std::set<std::string> planDeparture(const ServiceState& service, Wakeups& wakeups, const BoundPolicy& policy,
                                    const std::vector<GangSet>& sets, Landing& landing, Departure& departure,
                                    bool& anyJustLeft, GangPlan& plan);

}  // namespace draino::drain
