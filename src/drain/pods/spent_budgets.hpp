// Which of a node's pods could only queue behind those of other nodes.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "claims/claim.hpp"
#include "pods/budget.hpp"

namespace draino::drain {

struct SpentBudget {
  Budget budget;
  PodReport pod;
};

/// The budgets of the claim's drain that this service's own evictions have closed, or that other drains are about to.
std::vector<SpentBudget> spentBudgets(const NodeView& view, const Claim& claim);

/// By pod, the Budget::key that the claim's drain will take one from.
std::map<model::Uid, std::string> budgetsWanted(const NodeView& view, const Claim& claim);

}  // namespace draino::drain
