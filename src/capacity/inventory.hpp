// The indexes of nodes and pods that every fit rule reads.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "catalog.hpp"
#include "draino/capacity/placement.hpp"
#include "pending.hpp"
#include "pod_index.hpp"

namespace draino::capacity {

/// What a node's pods add up to.
struct Load {
  /// Of the extended resources, only those that the node offers: pods can name any number of others.
  model::Resources used;
  bool hasOutlines = false;
  model::Omissions omitted;

  void add(const model::Pod& pod, const model::Node& node);
};

/// A node's name and what is bound to it.
class Host {
 public:
  /// Null while only its pods are known. Set it with Inventory::setNode.
  NodePtr node;
  bool ready = false;

  /// By UID, and without finished ones.
  const std::vector<PodPtr>& pods() const { return pods_; }
  const model::Pod* find(const model::Uid& uid) const;
  /// Adds the pod, or takes a new version of it that has the same shape.
  void put(PodPtr pod);
  void remove(const model::Uid& uid);
  /// Worked out when first asked for. Empty without a node.
  const Load& load() const;
  void forgetLoad() { load_.reset(); }

 private:
  std::vector<PodPtr> pods_;
  mutable std::optional<Load> load_;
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
  PendingPods pending;
  std::unordered_map<std::string, model::Labels> namespaceLabels;
  Catalog catalog;

  std::optional<HostId> findHost(const std::string& name) const;
  HostId findOrAddHost(const std::string& name);
  void dropHostIfEmpty(const std::string& name);
  /// With null, the node is gone.
  void setNode(HostId id, NodePtr node);
  void bind(HostId id, PodPtr pod);
  /// Whether the pod was there.
  bool unbind(HostId id, const model::Uid& uid);

  /// Memos, worked out when first asked for. A reference is valid until the next change or trimMemos().
  const std::vector<HostId>& hostsByName() const;
  const Domains& domains(const std::string& label) const;
  /// Pods may name any number of topology keys.
  void trimMemos() const;

 private:
  void countLabelKeys(const NodePtr& node, int change);

  /// How many nodes have each.
  std::map<std::string, int> labelKeys_;
  mutable std::vector<HostId> hostsByName_;
  mutable std::map<std::string, Domains> domains_;
};

}  // namespace draino::capacity
