// Finds remediations by node.
#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "draino/drain/watches.hpp"
#include "draino/model/remediation.hpp"
#include "types/wakeups.hpp"

namespace draino::drain {

/// The remediations of every kind that an action makes, whoever has made them.
class Remediations {
 public:
  /// A kind and a name. With generated names, a node can have several of one kind.
  using Key = std::pair<std::string, std::string>;
  using OfNode = std::map<Key, model::Remediation>;

  explicit Remediations(ChangeLog& changes) : changes_(changes) {}

  void replace(const std::string& kind, std::vector<model::Remediation> all) {
    for (auto each = nodes_.lower_bound({kind, {}}); each != nodes_.end() && each->first.first == kind;) {
      forget(Key((each++)->first));
    }
    for (model::Remediation& each : all) put(std::move(each));
  }

  void put(model::Remediation remediation) {
    const Key key{remediation.kind, remediation.name};
    // An edit can make it another node's.
    forget(key);
    const std::string& node = nodes_[key] = remediation.node;
    changes_.note(Topic::Kind::Remediations, node);
    byNode_[node][key] = std::move(remediation);
  }

  void remove(const model::Remediation& remediation) { forget({remediation.kind, remediation.name}); }

  void setAccess(const std::string& kind, Access access) {
    if (isWatched(kind) && accessTo(kind) == access) return;
    access_[kind] = access;
    changes_.note(Topic::Kind::Remediations);
    touchAll();
  }

  void touchAll() {
    for (const auto& [node, known] : byNode_) changes_.note(Topic::Kind::Remediations, node);
  }

  /// A plan watches none.
  bool isWatched(const std::string& kind) const { return access_.contains(kind); }

  Access accessTo(const std::string& kind) const {
    const auto found = access_.find(kind);
    return found == access_.end() ? Access::Stale : found->second;
  }

  const OfNode& on(const std::string& node) const {
    static const OfNode none;
    const auto found = byNode_.find(node);
    return found == byNode_.end() ? none : found->second;
  }

  /// Null if there is none.
  const model::Remediation* find(const std::string& node, const std::string& kind) const {
    const auto found = on(node).lower_bound({kind, {}});
    return found == on(node).end() || found->second.kind != kind ? nullptr : &found->second;
  }

 private:
  void forget(const Key& key) {
    const auto known = nodes_.extract(key);
    if (!known) return;
    const std::string& node = known.mapped();
    changes_.note(Topic::Kind::Remediations, node);
    byNode_[node].erase(key);
    if (byNode_[node].empty()) byNode_.erase(node);
  }

  ChangeLog& changes_;
  std::map<std::string, OfNode> byNode_;
  std::map<Key, std::string> nodes_;
  std::map<std::string, Access> access_;
};

}  // namespace draino::drain
