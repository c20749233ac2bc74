// What `drainoctl roll pause` and `resume` have said.
#pragma once

#include <algorithm>
#include <set>
#include <string>
#include <vector>

namespace draino::model {

/// The annotation `draino/roll-control`: on a tenant's ConfigMap, or for the platform on the service's Namespace. The
/// service writes it only to put it back.
struct RollControl {
  struct OfPolicy {
    /// Its id.
    std::string policy;
    /// The roll that it had then, if any.
    std::string roll;
    bool paused = false;
    std::set<std::string> ignoredNamespaces;
    bool operator==(const OfPolicy&) const = default;
  };

  std::vector<OfPolicy> policies;
  /// The ids of failures. A failure that came later has another, so no old word excuses it.
  std::set<std::string> excused;
  /// Set, in place of all else, if the annotation cannot be read.
  std::string error;
  /// Not stored. The present text is rejected for a policy with no trigger, which may be meant to call its work off.
  bool lastTriggerRemoved = false;

  /// A policy that is renamed is known by its roll. Null if nothing is said of it.
  const OfPolicy* of(const std::string& policy, const std::string& roll) const {
    auto found = std::ranges::find(policies, policy, &OfPolicy::policy);
    if (found == policies.end() && !roll.empty()) found = std::ranges::find(policies, roll, &OfPolicy::roll);
    return found == policies.end() ? nullptr : &*found;
  }
  bool operator==(const RollControl&) const = default;
};

}  // namespace draino::model
