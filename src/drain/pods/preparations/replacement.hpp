// Whether a detached pod's replacement is serving.
#pragma once

#include <string>

#include "view/node_view.hpp"

namespace draino::drain::preparations {

/// Why the detached pod's replacement is not available. Empty once it is.
///
/// Nothing ties a new pod to the one that it replaces. So the Deployment must have all its replicas again, and the
/// newest of them, one for each detached pod, must be available. An older one that is broken holds nothing up.
std::string whyNotReplaced(const NodeView& view, const model::Pod& detached);

/// How many pods the detached pod's Deployment wants. If that is gone, its ReplicaSets may not be.
std::int64_t replicasOf(const NodeView& view, const model::Pod& detached);

}  // namespace draino::drain::preparations
