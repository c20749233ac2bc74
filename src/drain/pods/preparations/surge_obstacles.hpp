// What is known beforehand to make a surge pointless, or to make it fail.
#pragma once

#include <string>

#include "view/node_view.hpp"

namespace draino::drain::preparations {

/// Why the pod could not surge, whatever its keys and --allow-pod-patch say. Empty if nothing is known against it.
std::string surgeObstacle(const NodeView& view, const model::Pod& pod);

}  // namespace draino::drain::preparations
