// The one place that says who may have a node. It asks no gate: a phase offers the node to the claims in the order
// given here, and the first whose write passes the gates has it.
#pragma once

#include <vector>

#include "claims/claim.hpp"

namespace draino::drain {

/// Who may have the node now, the best first. It points into `claims`.
std::vector<const Claim*> contendersFor(const NodeView& view, const Claims& claims);

/// The claim that has the node, or would have it next, a dry run's included. It may be no claim.
const Claim& leadingClaim(const Claims& claims);

/// The notice that may take the node from other work, in order to be in time. Null if there is none.
const Claim* noticeOver(const Claims& claims, const model::Record& record);

/// The platform's claim, if that may take the node from the tenant that has it. Null otherwise.
const Claim* outrankingClaim(const NodeView& view, const Claims& claims);

/// Whether the node has a request, and that may take it from the policy that its record names.
bool requestMayTakeOver(const NodeView& view, const Claims& claims);

/// Whether that request also begins a new cordon on a node that has come to rest.
bool requestBeginsNewCordon(const NodeView& view, const Claims& claims);

/// The faults and the request that may have the node once its cordon is released, the best first.
std::vector<const Claim*> successorsIn(const Claims& claims);

/// Whether the node stays cordoned as the turn of this record has failed.
bool hasFailedTurn(const NodeView& view, const model::Record& record);

}  // namespace draino::drain
