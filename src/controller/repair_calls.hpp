// Sends the calls that actions make.
#pragma once

#include <map>
#include <string>

#include "context.hpp"
#include "draino/kube/maintenance_lease.hpp"
#include "draino/kube/remediation.hpp"

namespace draino::controller {

/// Sends the engine's RepairCalls.
class RepairCalls {
 public:
  explicit RepairCalls(const Context& context);

  /// By RemediationTemplate::madeKind().
  const std::map<std::string, kube::RemediationApi>& apis() const { return apis_; }
  const kube::MaintenanceLeaseApi& leases() const { return leases_; }
  void send(const model::RepairCall& call, kube::Writer::Done done, kube::StillWanted stillWanted);

 private:
  void create(const model::RepairCall& call, const policy::RemediationTemplate& from, kube::Writer::Done done,
              kube::StillWanted stillWanted);

  const Context& context_;
  std::map<std::string, kube::RemediationApi> apis_;
  kube::MaintenanceLeaseApi leases_;
  kube::Lifetime lifetime_;
};

}  // namespace draino::controller
