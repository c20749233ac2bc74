// Which nodes a tenant's status lists.
#pragma once

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "draino/drain/report.hpp"

namespace draino::drain {

/// For each policy, the nodes that its tenant's status may list, the most urgent first. A status lists only the first
/// few, and must not cost more when thousands wait.
class Listings {
 public:
  using Nodes = std::set<std::pair<int, std::string>>;

  void set(const NodeReport& report) {
    erase(report.name);
    if (report.reason.why == Why::Writing && !report.state) return;
    Entry& entry = entries_[report.name] = {urgencyOf(report), report.triggered};
    if (!report.policy.empty() && std::ranges::count(entry.policies, report.policy) == 0) {
      entry.policies.push_back(report.policy);
    }
    for (const std::string& policy : entry.policies) byPolicy_[policy].emplace(entry.urgency, report.name);
  }

  void erase(const std::string& node) {
    const auto entry = entries_.extract(node);
    if (!entry) return;
    for (const std::string& policy : entry.mapped().policies) {
      const auto nodes = byPolicy_.find(policy);
      nodes->second.erase({entry.mapped().urgency, node});
      if (nodes->second.empty()) byPolicy_.erase(nodes);
    }
  }

  const Nodes& of(const std::string& policy) const {
    static const Nodes none;
    const auto found = byPolicy_.find(policy);
    return found == byPolicy_.end() ? none : found->second;
  }

 private:
  struct Entry {
    int urgency = 0;
    std::vector<std::string> policies;
  };

  /// Those that need a person come first.
  static int urgencyOf(const NodeReport& report) {
    using enum model::NodeState;
    if (report.state == Blocked || report.state == Incomplete) return 0;
    if (report.step == model::kFailed || report.step == model::kQuarantined) return 0;
    if (report.reason.why == Why::TurnFailed) return 0;
    if (report.reason.why == Why::Settling) return 1;
    if (report.state == Draining || report.step == model::kRepairing) return 1;
    if (report.state) return 2;
    return report.planned && report.pods.empty() ? 4 : 3;
  }

  std::unordered_map<std::string, Entry> entries_;
  std::map<std::string, Nodes> byPolicy_;
};

}  // namespace draino::drain
