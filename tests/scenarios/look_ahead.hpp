// Holds the service's answers to a tenant equal to a run of the whole engine on a copy of the cluster.
#pragma once

#include <string>

#include "stage.hpp"

namespace draino::scenarios {

/// Asks of each tenant's healthy nodes, both ways, what a fault would lead to.
/// Returns the first difference, or nothing. `compared` grows by the number of nodes.
std::string differenceInLookingAhead(Stage& stage, int& compared);

}  // namespace draino::scenarios
