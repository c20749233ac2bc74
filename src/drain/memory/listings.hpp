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
    if (awaitsOnlyItsTurn(report)) {
      entry.awaits = {report.policy, report.createdAt};
      waiting_.emplace(report.policy, report.createdAt, report.name);
    }
    for (const std::string& policy : entry.policies) byPolicy_[policy].emplace(entry.urgency, report.name);
  }

  void erase(const std::string& node) {
    const auto entry = entries_.extract(node);
    if (!entry) return;
    if (const auto& awaits = entry.mapped().awaits) waiting_.erase({awaits->first, awaits->second, node});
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

  /// The first few that wait for a turn in the policy's planned work.
  std::vector<std::string> nextOf(const std::string& policy) const {
    constexpr std::size_t kMostNext = 5;
    std::vector<std::string> next;
    auto each = waiting_.lower_bound({policy, model::WallTime::min(), {}});
    for (; each != waiting_.end() && std::get<0>(*each) == policy && next.size() < kMostNext; ++each)
      next.push_back(std::get<2>(*each));
    return next;
  }

 private:
  struct Entry {
    int urgency = 0;
    std::vector<std::string> policies;
    std::optional<std::pair<std::string, model::WallTime>> awaits;
  };

  /// Others go past a node that is held for a cause of its own.
  static bool awaitsOnlyItsTurn(const NodeReport& report) {
    using enum Why;
    constexpr EnumSet kOwnCauses{NotReady, DamagedDone, OutdatedReplacement, Postponed, Capacity};
    return report.planned && !report.state && report.pods.empty() && isWaiting(report.reason.why) &&
           !kOwnCauses.has(report.reason.why);
  }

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
  std::set<std::tuple<std::string, model::WallTime, std::string>> waiting_;
};

}  // namespace draino::drain
