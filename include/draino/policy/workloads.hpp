// The rules by which a tenant says how its own pods are moved.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "draino/model/gang.hpp"
#include "draino/policy/policy.hpp"
#include "draino/yaml/node.hpp"

namespace draino::policy {

/// How a pod's owner wants it moved. What is empty is left to the next entry, and in the end to the draining policy.
struct Workload {
  std::optional<bool> evict;
  std::optional<model::Duration> maxGracePeriod;
  /// Null if unset; an empty list means always.
  std::shared_ptr<const std::vector<Window>> windows;
  std::optional<bool> surge;
  std::optional<bool> surgeOnCordon;
  /// Zero turns it off.
  std::optional<model::Duration> handshake;
  /// The label whose value names the pod's gang. An empty one says that it is in none.
  std::optional<std::string> gang;
  std::optional<model::Duration> finish;

  bool surges() const { return surge.value_or(false) || surgeOnCordon.value_or(false); }
  bool asks() const { return handshake > model::Duration::zero(); }
};

/// One entry of a ConfigMap's `workloads`.
struct WorkloadRule {
  PodRule pods;
  Workload keys;
};

using Workloads = std::vector<WorkloadRule>;

/// For each key, what the first matching entry that sets it says.
Workload workloadOf(const Workloads& rules, const model::Pod& pod);

/// By the pod's marks, unless an entry says otherwise. `rules` may be null.
std::optional<model::GangMark> gangOf(const Workloads* rules, const model::Pod& pod);

/// The list that `workloads` holds. Read again, it gives the same entries.
yaml::Node normalForm(const Workloads& rules);

}  // namespace draino::policy
