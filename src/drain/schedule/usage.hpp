// What one node counts for in the limits. The gates and the status read the same sums.
#pragma once

#include "claims/claim.hpp"

namespace draino::drain {

Health healthOf(const NodeView& view, const Claims& claims);

/// As observed, and as it would be after any patch that is not settled: the cache lags the service's own writes, and a
/// slot that was counted only once the watch showed it could be given out twice. `counts` are those of its claims.
Usage usageOf(const NodeView& view, Health health, Usage counts);

}  // namespace draino::drain
