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

/// The nodes, grouped by the value of one label.
struct Domains {
  static constexpr std::uint32_t none = UINT32_MAX;

  /// By HostId: a number below count(), or `none` if the node lacks the label.
  std::vector<std::uint32_t> of;
  /// By the label's value. Some may be of nodes that are gone.
  std::unordered_map<std::string, std::uint32_t> numbers;

  std::uint32_t count() const { return static_cast<std::uint32_t>(numbers.size()); }
  /// Takes null for a host that lacks the label.
  void assign(HostId host, const std::string* value);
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
  /// With null, the node is gone.
  void setNode(HostId id, NodePtr node);
  void bind(HostId id, PodPtr pod);
  /// Whether the pod was there.
  bool unbind(HostId id, const std::string& uid);

  /// Memos, worked out when first asked for. A reference is valid until the next change or trimMemos().
  const std::vector<HostId>& hostsByName() const;
  const Domains& domains(const std::string& label) const;
  /// Pods may name any number of topology keys.
  void trimMemos() const;

 private:
  mutable std::vector<HostId> hostsByName_;
  mutable std::map<std::string, Domains> domains_;
};

/// Adds a pod's requests, and the pod itself.
void charge(model::Resources& used, const model::Pod& pod);

}  // namespace draino::capacity
