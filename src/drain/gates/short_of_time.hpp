// Whether a node with a notice can wait any longer.
#pragma once

#include "claims/claim.hpp"

namespace draino::drain {

/// False for any other work. Once it is true, the gates that only pace the work let the node pass.
bool isShortOfTime(const NodeView& view, const Claim& claim);

}  // namespace draino::drain
