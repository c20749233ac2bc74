// Lists the fields that are read of each kind that comes as protobuf.
#pragma once

#include "draino/kube/fields.hpp"
#include "draino/model/objects.hpp"
#include "draino/model/supporting.hpp"

/// What is read of the kinds that come as protobuf. A decoder that reads a field which is not listed fails an
/// assertion, in JSON too.
namespace draino::kube {

Fields nodeFields();
Fields podFields();
Fields leaseFields();
Fields workloadFields(model::WorkloadKind kind);
/// None for a kind that is read as JSON only.
Fields supportingFields(model::SupportingKind kind);

Fields listMetadataFields();
/// Of a failure.
Fields statusFields();

}  // namespace draino::kube
