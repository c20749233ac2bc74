// When the service takes a node's maintenance Lease, and when it gives that up.
#pragma once

#include <optional>

#include "gates/holds/maintenance_lease.hpp"
#include "phases/running_action.hpp"

namespace draino::drain {

/// From when nothing else holds a planned action back, until that has ended.
inline bool wantsLease(const NodeView& view) {
  if (!gates::actsUnderLease(view) || view.maintenanceLeases().access() == Access::Forbidden) return false;
  // The service does not end the action of a node that it must leave alone, so it goes by the time.
  const policy::Action* action = runningAction(view);
  if (action != nullptr && !view.passed(view.tracked().actionSince.steady + action->timeout)) return true;
  const Why why = view.progress().currentReport().reason.why;
  if (why == Why::AwaitingLease) return true;

  const model::MaintenanceLease* lease = view.maintenanceLeases().of(view.node().name);
  if (lease == nullptr || lease->holder != view.settings().leaseName()) return false;
  // It is kept while the action's start is written. A node that another has beaten to a slot keeps it too, or each
  // freed slot would have them all take theirs again.
  return why == Why::Writing || why == Why::WriteFailed ||
         (view.node().ready() && isOfKind(why, {ReasonKind::DrainLimit}));
}

/// For a node that wants its Lease.
inline std::optional<model::RepairCall> callToTakeLease(const NodeView& view) {
  const MaintenanceLeases& leases = view.maintenanceLeases();
  if (leases.access() != Access::Current || gates::hasFreshLease(view) || gates::leaseOfAnother(view) != nullptr)
    return std::nullopt;
  const model::MaintenanceLease* known = leases.of(view.node().name);
  return model::RepairCall{.kind = model::RepairCall::Kind::TakeLease,
                           .node = view.node().name,
                           .uid = view.node().uid,
                           .resourceVersion = known == nullptr ? "" : known->resourceVersion};
}

/// For any other node, even one that is gone. It goes by the Lease's holder, so no crash can leave one behind.
inline std::optional<model::RepairCall> callToReleaseLease(const ClusterState& cluster, const std::string& node) {
  const model::MaintenanceLease* lease = cluster.maintenanceLeases().of(node);
  if (lease == nullptr || lease->holder != cluster.settings().leaseName() ||
      cluster.maintenanceLeases().access() != Access::Current) {
    return std::nullopt;
  }
  return model::RepairCall{
      .kind = model::RepairCall::Kind::ReleaseLease, .node = node, .resourceVersion = lease->resourceVersion};
}

}  // namespace draino::drain
