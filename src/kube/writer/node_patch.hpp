// Builds the body of a node's patch.
#pragma once

#include <string>

#include "draino/model/node.hpp"

namespace draino::kube {

/// A merge patch.
std::string nodePatchBody(const model::NodePatch& patch);

}  // namespace draino::kube
