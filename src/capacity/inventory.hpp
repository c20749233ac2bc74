#pragma once

#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "catalog.hpp"
#include "draino/capacity/placement.hpp"
#include "pod_index.hpp"

namespace draino::capacity {

/// A node's name and what is bound to it.
struct Host {
  /// Null while only its pods are known.
  NodePtr node;
  bool ready = false;
  model::Resources used;
  /// Without finished ones.
  std::vector<PodPtr> pods;

  const model::Pod* find(const std::string& uid) const;
};

/// The state behind Cluster.
struct Inventory {
  /// By HostId. The ids of hosts that are gone are used again.
  std::vector<Host> hosts;
  std::vector<HostId> spareIds;
  std::map<std::string, HostId> hostIds;
  PodIndex index;
  /// By UID: the unbound pods that the scheduler is about to place.
  std::map<std::string, PodPtr> pending;
  std::unordered_map<std::string, model::Labels> namespaceLabels;
  Catalog catalog;

  std::optional<HostId> findHost(const std::string& name) const;
  HostId findOrAddHost(const std::string& name);
  void dropHostIfEmpty(const std::string& name);
  void bind(HostId id, PodPtr pod);
  /// Whether the pod was there.
  bool unbind(HostId id, const std::string& uid);
};

/// Adds a pod's requests, and the pod itself.
void charge(model::Resources& used, const model::Pod& pod);

}  // namespace draino::capacity
