// What a pod's owner is told of it.
#pragma once

#include "memory/owned_pods.hpp"
#include "pods/verdict.hpp"
#include "view/node_view.hpp"

namespace draino::drain {

/// What becomes of a pod that is being moved, or is to be once the drain starts.
OwnedPod describeForOwner(const NodeView& view, const PodVerdict& verdict);

/// Every tenant's pods on a node that has a record of this installation's.
OwnedPods::OfNode describeTakenNode(const NodeView& view, const BoundPolicy& standIn);

}  // namespace draino::drain
