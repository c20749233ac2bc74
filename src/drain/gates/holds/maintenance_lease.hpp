// Keeps actions off a node that another operator maintains, and has a planned one wait for the node's Lease.
#pragma once

#include <fmt/format.h>

#include <chrono>

#include "gates/gates.hpp"

namespace draino::drain::gates {

/// Null unless someone else holds it now.
inline const model::MaintenanceLease* leaseOfAnother(const NodeView& view) {
  // medik8s disregards a Lease that is dated ahead. Its holder's clock may be a little ahead of ours.
  constexpr model::Duration kClockSkew = std::chrono::minutes(1);
  const model::MaintenanceLease* lease = view.maintenanceLeases().of(view.node().name);
  if (lease == nullptr || lease->holder == view.settings().leaseName()) return nullptr;
  return view.passed(lease->renewedAt - kClockSkew) && !view.passed(lease->lapsesAt()) ? lease : nullptr;
}

/// The service holds it, and need not renew it yet.
inline bool hasFreshLease(const NodeView& view) {
  const model::MaintenanceLease* lease = view.maintenanceLeases().of(view.node().name);
  return lease != nullptr && lease->holder == view.settings().leaseName() &&
         !view.passed(lease->lapsesAt() - model::MaintenanceLease::kOwnDuration / 2);
}

/// The repair of a fault takes none, so that Node Healthcheck can still fence the node.
inline bool actsUnderLease(const NodeView& view) {
  const model::Record* record = view.record();
  return record != nullptr && record->planned && view.progress().leaseRefusedFor != record->cordonedAt;
}

inline std::optional<Hold> othersLease(const NodeView& view, const Claim& claim) {
  const model::MaintenanceLease* lease = claim.mayAct() ? leaseOfAnother(view) : nullptr;
  if (lease == nullptr) return std::nullopt;
  return Reason{Why::MaintenanceLease, fmt::format("{} holds the node's maintenance Lease, until {}",
                                                   lease->holder.empty() ? "another operator" : lease->holder,
                                                   model::formatTimestamp(lease->lapsesAt()))};
}

/// The Repairer takes the Lease for a node that has this reason.
inline std::optional<Hold> ownLease(const NodeView& view, const Claim& /*claim*/) {
  const Access access = view.maintenanceLeases().access();
  if (access == Access::Stale)
    return Reason{Why::AwaitingLease, "its action waits for the maintenance Leases to be read"};
  if (access == Access::Forbidden || !actsUnderLease(view) || hasFreshLease(view)) return std::nullopt;
  return Reason{Why::AwaitingLease, "its action waits until the service holds the node's maintenance Lease"};
}

}  // namespace draino::drain::gates
