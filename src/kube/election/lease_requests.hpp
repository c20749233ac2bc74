// Builds the requests for a Lease, and reads their replies.
#pragma once

#include "draino/kube/lease.hpp"

namespace draino::kube {

Request getLeaseRequest(const std::string& ns, const std::string& name);
/// Creates the Lease if it has no resourceVersion; else updates that version only.
Request storeLeaseRequest(const std::string& ns, const std::string& name, const Lease& lease);

/// From the reply to either.
model::Result<Lease> leaseFrom(const Reply& reply);
/// From the reply to a get.
FoundLease foundLeaseFrom(const Reply& reply);

}  // namespace draino::kube
