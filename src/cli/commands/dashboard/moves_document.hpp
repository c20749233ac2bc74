// Tells a namespace when its pods will move.
#pragma once

#include "commands/dashboard/sources.hpp"

namespace draino::cli::dashboard {

/// One entry for each of its workloads on each node that is to be drained, and the workloads that stay.
model::Result<yaml::Node> movesDocument(const Sources& sources);

}  // namespace draino::cli::dashboard
