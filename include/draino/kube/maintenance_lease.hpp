// Takes and gives up the Leases with which medik8s' operators keep each other off a node.
#pragma once

#include <string>
#include <utility>

#include "draino/kube/client.hpp"
#include "draino/kube/kinds.hpp"
#include "draino/model/remediation.hpp"

namespace draino::kube {

/// It must outlive what kind() returns. Each write applies only to the version that its call names.
class MaintenanceLeaseApi {
 public:
  MaintenanceLeaseApi(std::string ns, std::string holder) : ns_(std::move(ns)), holder_(std::move(holder)) {}

  Kind<model::MaintenanceLease> kind() const;

  /// Makes the Lease, renews it, or takes over one that has lapsed.
  Request take(const model::RepairCall& call, model::WallTime now) const;
  Request release(const model::RepairCall& call) const;

 private:
  std::string ns_;
  std::string holder_;
};

}  // namespace draino::kube
