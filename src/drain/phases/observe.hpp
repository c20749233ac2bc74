// Keeps what is remembered about a node in step with the node.
#pragma once

#include "claims/claim.hpp"

namespace draino::drain {

/// Takes in the node's latest version and claims. `policiesKnown` is false while some may still be on their way.
void observe(const NodeView& view, const Claims& claims, bool policiesKnown, NodeProgress& progress);

}  // namespace draino::drain
