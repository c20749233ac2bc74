#pragma once

#include "draino/kube/kinds.hpp"
#include "draino/model/supporting.hpp"

namespace draino::kube {

/// The supporting kinds share one type, so Informer, list and Snapshot must be given this to tell them which to read.
Kind<model::Supporting> supportingKind(model::SupportingKind kind);
Kind<model::Supporting> supportingKind(const model::SupportingApi& api);

}  // namespace draino::kube
