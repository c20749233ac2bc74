// What the planned drains that are under way need of each budget.
#pragma once

#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "draino/model/pod.hpp"
#include "types/topics.hpp"

namespace draino::drain {

/// A budget shows a drain only once that has evicted. Without this, two nodes that start together would both count on
/// the same opening, and one would be cordoned only to wait.
class BudgetUse {
 public:
  struct Use {
    /// The pods that drains have yet to evict.
    int wanted = 0;
    /// Those that they have, in turns that have not ended.
    int evicted = 0;
  };

  explicit BudgetUse(ChangeLog& changes) : changes_(changes) {}

  /// `pods` gives each one's Budget::key.
  void drainStarts(const std::string& node, std::map<model::Uid, std::string> pods) {
    drainStops(node);
    for (const auto& [uid, budget] : pods) ++uses_[budget].wanted;
    nodes_[node].wanted = std::move(pods);
  }

  /// The pod is no longer one of its budget's healthy ones, or no longer needs the budget.
  void podLeaves(const model::Pod& pod) {
    const auto node = nodes_.find(pod.node);
    if (node == nodes_.end()) return;
    const auto left = node->second.wanted.extract(pod.uid);
    if (!left) return;
    if (!model::isDetached(pod)) ++uses_[node->second.evicted.emplace_back(left.mapped())].evicted;
    lower(left.mapped(), &Use::wanted);
  }

  void drainStops(const std::string& node) {
    if (!has(node)) return;
    for (const auto& [uid, budget] : std::exchange(nodes_.at(node).wanted, {})) lower(budget, &Use::wanted);
  }

  void turnEnds(const std::string& node) {
    if (!has(node)) return;
    drainStops(node);
    for (const std::string& budget : nodes_.at(node).evicted) lower(budget, &Use::evicted);
    nodes_.erase(node);
  }

  bool has(const std::string& node) const { return nodes_.contains(node); }

  Use of(const std::string& budget) const {
    const auto found = uses_.find(budget);
    return found == uses_.end() ? Use() : found->second;
  }

 private:
  struct OfNode {
    std::map<model::Uid, std::string> wanted;
    std::vector<std::string> evicted;
  };

  void lower(const std::string& budget, int Use::*count) {
    Use& use = uses_.at(budget);
    --(use.*count);
    if (use.wanted == 0 && use.evicted == 0) uses_.erase(budget);
    changes_.note(Topic::Kind::Budget, budget);
  }

  ChangeLog& changes_;
  std::unordered_map<std::string, OfNode> nodes_;
  std::unordered_map<std::string, Use> uses_;
};

}  // namespace draino::drain
