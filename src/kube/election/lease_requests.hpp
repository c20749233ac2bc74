// Builds the requests for a Lease, and reads their replies.
#pragma once

#include "draino/kube/lease.hpp"

namespace draino::kube {

/// Creates the Lease if it has no resourceVersion; else updates that version only.
Request storeLeaseRequest(const std::string& ns, const std::string& name, const Lease& lease);

/// From the reply to that.
model::Result<Lease> leaseFrom(const Reply& reply);

}  // namespace draino::kube
