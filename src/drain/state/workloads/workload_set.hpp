// What tenants have said about how their pods move.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "draino/policy/workloads.hpp"
#include "state/policy_set.hpp"

namespace draino::drain {

/// The `workloads` of every namespace that has a ConfigMap.
class WorkloadSet {
 public:
  /// With none, the ConfigMap is gone, and what made drains more careful lingers as a policy's protections do.
  void set(const std::string& ns, std::optional<policy::Workloads> workloads, bool foreign, model::Instant now) {
    if (!workloads && !byNamespace_.contains(ns)) return;
    policy::Workloads& rules = byNamespace_[ns];
    if (workloads) rules = std::move(*workloads);
    for (policy::WorkloadRule& rule : rules) {
      if (!workloads && rule.keys.evict.value_or(false)) rule.keys.evict.reset();
      if (!workloads) rule.keys.surgeOnCordon.reset();
    }
    foreign_.erase(ns);
    if (workloads && foreign) foreign_.insert(ns);
    expiries_.schedule(ns, workloads ? std::nullopt : std::optional(now + kLinger));
  }

  /// Removes and names one namespace whose entries have lingered long enough.
  std::optional<std::string> expire(model::Instant now) {
    std::optional<std::string> ns = expiries_.popDue(now);
    if (ns) byNamespace_.erase(*ns);
    return ns;
  }

  std::optional<model::Instant> nextExpiry() const { return expiries_.nextDue(); }

  /// Null if the namespace has no ConfigMap.
  const policy::Workloads* of(const std::string& ns) const {
    const auto found = byNamespace_.find(ns);
    return found == byNamespace_.end() ? nullptr : &found->second;
  }

  /// The namespace's ConfigMap names another installation.
  bool isForeign(const std::string& ns) const { return foreign_.contains(ns); }

 private:
  std::map<std::string, policy::Workloads> byNamespace_;
  std::set<std::string> foreign_;
  TimedQueue expiries_;
};

}  // namespace draino::drain
