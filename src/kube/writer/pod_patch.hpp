// Builds the body of a pod's patch.
#pragma once

#include <string>

#include "draino/model/pod.hpp"

namespace draino::kube {

/// A strategic merge patch, which alone changes one owner reference and leaves the others.
std::string podPatchBody(const model::PodPatch& patch);

}  // namespace draino::kube
