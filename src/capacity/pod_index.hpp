#pragma once

#include <cstdint>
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

  std::unordered_map<std::string, Workloads> byNamespace;
  /// The workloads that have required anti-affinity: by their namespace if it reaches no further, or else under "".
  std::unordered_map<std::string, std::unordered_set<const Workloads::value_type*>> repelling;

  void add(const model::Pod& pod, HostId host);
  void remove(const model::Pod& pod, HostId host);
};

}  // namespace draino::capacity
