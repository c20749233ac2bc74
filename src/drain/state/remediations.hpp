// Finds remediations by node.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "draino/drain/watches.hpp"
#include "draino/model/remediation.hpp"
#include "types/wakeups.hpp"

namespace draino::drain {

/// The remediations of every kind that an action makes, whoever has made them.
class Remediations {
 public:
  /// By kind.
  using OfNode = std::map<std::string, model::Remediation>;

  explicit Remediations(ChangeLog& changes) : changes_(changes) {}

  void replace(const std::string& kind, std::vector<model::Remediation> all) {
    for (auto& [node, known] : byNode_) {
      if (known.erase(kind) > 0) changes_.note(Topic::Kind::Remediations, node);
    }
    std::erase_if(byNode_, [](const auto& entry) { return entry.second.empty(); });
    for (model::Remediation& each : all) put(std::move(each));
  }

  void put(model::Remediation remediation) {
    changes_.note(Topic::Kind::Remediations, remediation.node);
    model::Remediation& known = byNode_[remediation.node][remediation.kind];
    known = std::move(remediation);
  }

  void remove(const model::Remediation& remediation) {
    changes_.note(Topic::Kind::Remediations, remediation.node);
    byNode_[remediation.node].erase(remediation.kind);
    if (byNode_[remediation.node].empty()) byNode_.erase(remediation.node);
  }

  void setAccess(const std::string& kind, Access access) {
    if (accessTo(kind) == access) return;
    access_[kind] = access;
    changes_.note(Topic::Kind::Remediations);
    touchAll();
  }

  void touchAll() {
    for (const auto& [node, known] : byNode_) changes_.note(Topic::Kind::Remediations, node);
  }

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
    const auto found = on(node).find(kind);
    return found == on(node).end() ? nullptr : &found->second;
  }

 private:
  ChangeLog& changes_;
  std::map<std::string, OfNode> byNode_;
  std::map<std::string, Access> access_;
};

}  // namespace draino::drain
