// What keeps gangs from moving in one go, whichever other nodes wait.
#pragma once

#include <optional>
#include <span>
#include "gangs/gang_set.hpp"

namespace draino::drain {

/// Of the gangs that share nodes, together. The largest training jobs have had 2,048 nodes.
inline constexpr std::size_t kMostGangNodes = 4096;
inline constexpr std::size_t kMostGangPods = 20'000;

GangPlan::Demand demandOf(const ServiceView& view, const BoundPolicy& policy, const std::vector<std::string>& nodes);

/// Names each limit that can never let these nodes be cordoned together, and what to raise it to.
std::optional<Hold> limitsExceeded(const ServiceView& view, const BoundPolicy& policy,
                                   const std::vector<std::string>& nodes);

/// Why the budgets would not let all the pods go at once: now, or with `whenHealthy` ever. Of the groups of one
/// service, only one goes at a time.
std::optional<Hold> refusalOfBudgets(const ServiceView& view, std::span<const Gang* const> gangs, bool whenHealthy);

/// What no wait mends: the set's size, a limit, a budget, or pods that would come back to their cordoned nodes.
std::optional<Hold> lastingObstacle(const ServiceView& view, const BoundPolicy& policy, const GangSet& set);

}  // namespace draino::drain
