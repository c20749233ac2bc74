// Finds maintenance Leases by node.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "draino/drain/watches.hpp"
#include "draino/model/remediation.hpp"
#include "types/wakeups.hpp"

namespace draino::drain {

/// The nodes' maintenance Leases, whoever holds them.
class MaintenanceLeases {
 public:
  explicit MaintenanceLeases(ChangeLog& changes) : changes_(changes) {}

  void replace(const std::vector<model::MaintenanceLease>& all) {
    touchAll();
    byNode_.clear();
    for (const model::MaintenanceLease& each : all) put(each);
  }

  void put(const model::MaintenanceLease& lease) {
    if (lease.node.empty()) return;
    changes_.note(Topic::Kind::MaintenanceLease, lease.node);
    byNode_[lease.node] = lease;
  }

  void remove(const model::MaintenanceLease& lease) {
    if (byNode_.erase(lease.node) > 0) changes_.note(Topic::Kind::MaintenanceLease, lease.node);
  }

  void setAccess(Access access) {
    if (access_ == access) return;
    access_ = access;
    changes_.note(Topic::Kind::MaintenanceLease);
    touchAll();
  }

  void touchAll() {
    for (const auto& [node, lease] : byNode_) changes_.note(Topic::Kind::MaintenanceLease, node);
  }

  Access access() const { return access_; }

  /// Null if there is none, or while Leases are off.
  const model::MaintenanceLease* of(const std::string& node) const {
    const auto found = byNode_.find(node);
    return found == byNode_.end() || access_ == Access::Forbidden ? nullptr : &found->second;
  }

 private:
  ChangeLog& changes_;
  std::map<std::string, model::MaintenanceLease> byNode_;
  Access access_ = Access::Forbidden;
};

}  // namespace draino::drain
