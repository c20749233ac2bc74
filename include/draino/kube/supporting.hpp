// Gives access to the kinds that matter only to where pods fit.
#pragma once

#include <cstddef>
#include <vector>

#include "draino/kube/kinds.hpp"
#include "draino/model/supporting.hpp"

namespace draino::kube {

/// The supporting kinds share one type, so Informer, list and Snapshot must be given this to tell them which to read.
/// `version` counts from the newest, and is below SupportingApi::versions().
Kind<model::Supporting> supportingKind(model::SupportingKind kind, std::size_t version = 0);

/// All that the service watches: the kinds with a type of their own, and then the supporting ones.
std::vector<Resource> watchedResources(bool withOptional);

}  // namespace draino::kube
