// The turns that count as failed, by the policies whose work they may halt.
#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "draino/drain/report.hpp"
#include "types/topics.hpp"

namespace draino::drain {

struct Failure {
  /// That by which it is excused.
  std::string id;
  std::string node;
  std::string cause;
  std::string reason;
  std::vector<PodReport> pods;
  /// Whatever maxFailed says now.
  bool halts = false;
  model::WallTime startedAt;
  bool ofCanary = false;
  bool operator==(const Failure&) const = default;
};

/// Each with the id of a policy.
using FailuresOfNode = std::vector<std::pair<std::string, Failure>>;

class Failures {
 public:
  /// By when its turn began, and its id.
  using OfPolicy = std::map<std::pair<model::WallTime, std::string>, Failure>;

  explicit Failures(ChangeLog& changes) : changes_(changes) {}

  /// Replaces those of a node, or of the turn of one that is gone.
  void set(const std::string& source, FailuresOfNode fresh) {
    const auto known = bySource_.find(source);
    if (known == bySource_.end() ? fresh.empty() : known->second == fresh) return;
    for (const auto& [policy, failure] : std::exchange(bySource_[source], {})) {
      if (--sources_.at({policy, failure.id}) > 0) continue;
      sources_.erase({policy, failure.id});
      byPolicy_[policy].erase({failure.startedAt, failure.id});
      if (byPolicy_[policy].empty()) byPolicy_.erase(policy);
      noteChange(policy);
    }
    for (const auto& [policy, failure] : fresh) {
      ++sources_[{policy, failure.id}];
      byPolicy_[policy][{failure.startedAt, failure.id}] = failure;
      noteChange(policy);
    }
    if (fresh.empty()) bySource_.erase(source);
    if (!fresh.empty()) bySource_[source] = std::move(fresh);
  }

  const OfPolicy& of(const std::string& policy) const {
    static const OfPolicy none;
    const auto found = byPolicy_.find(policy);
    return found == byPolicy_.end() ? none : found->second;
  }
  const std::map<std::string, OfPolicy>& all() const { return byPolicy_; }

 private:
  void noteChange(const std::string& policy) {
    changes_.note(Topic::Kind::Limits);
    changes_.note(Topic::Kind::Failures);
    changes_.note(Topic::Kind::Selection, std::string(tenantOf(policy)));
  }

  ChangeLog& changes_;
  std::map<std::string, FailuresOfNode> bySource_;
  std::map<std::string, OfPolicy> byPolicy_;
  /// By policy and id, how many have it. A restore of etcd can bring a node back while its turn still counts as gone.
  std::map<std::pair<std::string, std::string>, int> sources_;
};

}  // namespace draino::drain
