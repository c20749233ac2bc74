// Finds the bound pods that affinity and spread rules must count.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "draino/model/pod.hpp"

namespace draino::capacity {

using HostId = std::uint32_t;

/// All that affinity and spread need to know of a bound pod, besides its shape.
struct Resident {
  const model::Labels* labels = nullptr;
  HostId host = 0;
  bool terminating = false;

  static Resident of(const model::Pod& pod, HostId host) { return {pod.labels.get(), host, pod.deleteBy.has_value()}; }
  bool operator==(const Resident&) const = default;
};

/// The bound pods by namespace and shape, so that a selector is tried on few of them. The pods must outlive it.
struct PodIndex {
  using Workloads = std::unordered_map<const model::PodShape*, std::vector<Resident>>;

  /// The workloads of one namespace that have required anti-affinity.
  struct Repellers {
    std::unordered_set<const Workloads::value_type*> workloads;
    /// What it takes to try all their terms on one pod.
    std::size_t steps = 0;
  };

  std::unordered_map<std::string, Workloads> byNamespace;
  /// By namespace: those whose terms stay within it, and those whose terms reach further.
  std::map<std::string, Repellers> repellingWithin;
  std::map<std::string, Repellers> repellingAcross;
  /// By namespace: how many pods have anti-affinity that was not kept.
  std::map<std::string, int> omittedRepellers;
  std::size_t pods = 0;

  void add(const model::Pod& pod, HostId host);
  void remove(const model::Pod& pod, HostId host);
};

/// Whether the pod's required anti-affinity can bear on pods of other namespaces.
bool repelsAcrossNamespaces(const model::PodShape& shape);

}  // namespace draino::capacity
