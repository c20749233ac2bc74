// Finds the nodes that a selector may match.
#pragma once

#include <map>
#include <set>
#include <string>
#include <unordered_map>

#include "state/label_index.hpp"
#include "state/tracked_node.hpp"

namespace draino::drain {

/// Finds a grant's nodes without trying every node for every tenant. It indexes each label key that a grant has
/// demanded. Only admins write grants, so those are few.
class NodesByLabel {
 public:
  using Nodes = std::map<std::string, TrackedNode>;
  using Entry = Nodes::value_type;

  explicit NodesByLabel(Nodes& nodes) : nodes_(nodes) {}

  void add(Entry& node, const model::Labels& labels) {
    for (auto& [key, byValue] : byLabel_) {
      if (const std::string* value = labels.find(key)) byValue[*value].insert(&node);
    }
  }

  /// Takes the labels that it was added with.
  void remove(Entry& node, const model::Labels& labels) {
    for (auto& [key, byValue] : byLabel_) {
      const std::string* value = labels.find(key);
      if (value != nullptr && byValue.at(*value).erase(&node) != 0 && byValue.at(*value).empty()) byValue.erase(*value);
    }
  }

  /// Visits, by name, all that the selector may select.
  template <class Visit>
  void forEachCandidate(const model::Selector& selector, Visit visit) {
    const model::Requirement* demand = demandOf(selector);
    if (demand == nullptr) {
      for (auto& [name, tracked] : nodes_) visit(name, tracked);
      return;
    }
    const ByValue& byValue = indexOf(demand->key);
    if (const auto found = byValue.find(demand->values.front()); found != byValue.end()) {
      for (Entry* node : found->second) visit(node->first, node->second);
    }
  }

 private:
  struct ByName {
    bool operator()(const Entry* a, const Entry* b) const { return a->first < b->first; }
  };
  using ByValue = std::unordered_map<std::string, std::set<Entry*, ByName>>;

  const ByValue& indexOf(const std::string& key) {
    const auto [index, added] = byLabel_.try_emplace(key);
    if (!added) return index->second;
    for (Entry& node : nodes_) {
      if (const std::string* value = node.second.node->labels.find(key)) index->second[*value].insert(&node);
    }
    return index->second;
  }

  Nodes& nodes_;
  std::map<std::string, ByValue> byLabel_;
};

}  // namespace draino::drain
