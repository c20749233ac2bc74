// What one node counts for in the limits. The gates and the status read the same sums.
#pragma once

#include "claims/claim.hpp"
#include "turns/concerns.hpp"

namespace draino::drain {

Health healthOf(const NodeView& view, const Claims& claims);

/// As observed, and as it would be after any patch that is not settled: the cache lags the service's own writes, and a
/// slot that was counted only once the watch showed it could be given out twice. `counts` are its countsOf().
Usage usageOf(const NodeView& view, Health health, Usage counts);

/// What its claims and its currentTurns() count it for.
Usage countsOf(const NodeView& view, const Claims& claims, const model::Turns& turns);

// For the turn of a node that is gone, too.
/// `node` is null if it is gone. With `pending`, it or its replacement has yet to be well.
void addOpenTurn(Usage& usage, const model::TurnRecord& turn, const Concerned& concerned, const model::Node* node,
                 bool controlPlane, bool pending);
/// Counts what is out of service for anyone against the limits of the policies that select it.
void addPools(Usage& usage, const std::vector<const BoundPolicy*>& policies);

}  // namespace draino::drain
