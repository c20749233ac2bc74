// Which gangs may begin their turn.
#pragma once

#include <set>
#include <vector>
#include "gangs/gang_set.hpp"
#include "gangs/landing.hpp"

namespace draino::drain {

/// What the turns that have begun leave for the others.
struct BegunTurns {
  bool any = false;
  /// The keys of their gangs, and of those gangs' services.
  std::set<std::string> busy;
};

/// One plan for each set, or for several that could land on each other's nodes. A plan with no hold may begin.
std::vector<GangPlan> planNextTurns(const ServiceState& service, Wakeups& wakeups, const BoundPolicy& policy,
                                    std::vector<GangSet> sets, BegunTurns begun, Landing& landing);

/// A node's hold, as the other nodes of its turn tell it.
Hold holdOfAnotherNode(const Hold& hold);

inline Reason landsOnWaitingNode(Why why, const std::string& node) {
  return {why, "its gang could land on a node that still waits for its turn: " + node};
}

inline Reason restartedAlready() {
  return {Why::GangRestarted,
          "this work has restarted its gang once already; the node goes when the gang has ended, "
          "or is annotated draino/drain-retry=true"};
}

/// Why the actions of so many nodes would be cut off by the end of a window, if the next one is long enough for them.
std::optional<Hold> windowTooShort(const ServiceState& service, const ServiceView& view, const BoundPolicy& policy,
                                   std::size_t nodes);

}  // namespace draino::drain
