// Helpers for the decoders of all kinds.
#pragma once

#include "draino/kube/batch.hpp"
#include "draino/kube/json.hpp"
#include "draino/model/selector.hpp"

/// What the decoders of several kinds share.
namespace draino::kube {

/// Adds the object to the batch. If it is malformed, the exception names it.
void decodeInto(Batch& batch, const Resource& resource, const Json& object);

/// `{key, operator, values}`.
model::Requirement decodeRequirement(const Json& requirement);
/// `{matchLabels, matchExpressions}`.
model::Selector decodeSelector(const Json& selector);

}  // namespace draino::kube
