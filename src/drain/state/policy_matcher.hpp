// Brings costly policies into force in slices.
#pragma once

#include <map>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "state/tracked_node.hpp"

namespace draino::drain {

/// A namespace's new policies, while their selectors are tried on its nodes a few at a time. Patterns over thousands of
/// nodes would otherwise hold up every other tenant.
class PolicyMatcher {
 public:
  PolicyMatcher(std::vector<policy::Policy> fresh, bool ofOthers) : policies(std::move(fresh)), foreign(ofOthers) {}

  /// Returns whether every granted node has been tried.
  bool advance(const std::map<std::string, TrackedNode>& nodes, const policy::Grant& grant) {
    const auto hasExpression = [](const policy::Policy& policy) { return policy.nodeLabelExpr.has_value(); };
    if (!grant.nodes || std::ranges::none_of(policies, hasExpression)) return true;
    int left = kNodesPerSlice;
    for (auto each = nodes.upper_bound(last_); each != nodes.end(); ++each) {
      const auto& node = each->second.node;
      if (!grant.allows(node->labels)) continue;
      if (left-- == 0) return false;
      std::vector<bool>& answers = answers_[node];
      for (const policy::Policy& policy : policies) answers.push_back(policy.selects(node->labels));
      last_ = each->first;
    }
    return true;
  }

  /// Empty if that policy has not been tried on this version of the node.
  std::optional<bool> selects(std::size_t policy, const std::shared_ptr<const model::Node>& node) const {
    const auto found = answers_.find(node);
    return found == answers_.end() ? std::nullopt : std::optional<bool>(found->second.at(policy));
  }

  std::vector<policy::Policy> policies;
  bool foreign;

 private:
  static constexpr int kNodesPerSlice = 32;

  std::string last_;
  std::unordered_map<std::shared_ptr<const model::Node>, std::vector<bool>> answers_;
};

}  // namespace draino::drain
