// Finds the pods that restart together.
#pragma once

#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include "draino/policy/workloads.hpp"
#include "state/pod_index.hpp"
#include "state/workloads/workload_health.hpp"
#include "types/topics.hpp"

namespace draino::drain {

struct Gang {
  /// `NAMESPACE/Gang/ID`.
  std::string key;
  std::string ns;
  /// For people.
  std::string name;
  /// The workload of which it is one group. Empty if there is none.
  std::string service;
  /// Those that have not finished.
  std::map<model::Uid, PodPtr> pods;
  /// Those of them that are Ready, and are not terminating.
  std::size_t serving = 0;

  /// It moves as any pod does, wherever it may land.
  bool isOnePod() const { return pods.size() == 1; }
  bool isUp() const { return serving == pods.size(); }
};

/// Whether WorkloadHealth counts a gang, or a service of gangs, under this key.
bool isGangKey(const std::string& key);

class Gangs {
 public:
  Gangs(WorkloadHealth& health, ChangeLog& changes) : health_(health), changes_(changes) {}

  /// Adds the pod, or takes a new version of it. `rules` are those of its namespace, and may be null.
  void put(const PodPtr& pod, const policy::Workloads* rules);
  void remove(const model::Pod& pod, model::Instant now);

  /// Null if there is none.
  const Gang* of(const model::Pod& pod) const;
  const Gang* find(const std::string& key) const;
  const std::map<std::string, Gang>& all() const { return gangs_; }
  /// The key under which WorkloadHealth counts the pod once more, with its gang. Empty if it has none.
  std::string healthKeyOf(const model::Pod& pod) const;
  const std::set<const Gang*>& groupsOf(const std::string& service) const;
  /// When the service lost the last pod of a group, if it has had fewer groups since.
  std::optional<model::Instant> lostGroupAt(const std::string& service) const;
  bool anyOn(const std::string& node) const { return podsOnNode_.contains(node); }

 private:
  struct Member {
    Gang* gang = nullptr;
    std::string healthKey;
  };

  struct Loss {
    model::Instant at;
    std::size_t groupsBefore = 0;
  };

  void forget(const model::Pod& pod);
  void count(const Member& member, const model::Pod& pod, int delta);

  WorkloadHealth& health_;
  ChangeLog& changes_;
  std::map<std::string, Gang> gangs_;
  std::map<model::Uid, Member> members_;
  std::map<std::string, std::set<const Gang*>> services_;
  std::map<std::string, Loss> losses_;
  std::unordered_map<std::string, int> podsOnNode_;
};

}  // namespace draino::drain
