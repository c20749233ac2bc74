// The cluster as the capacity check knows it, and the way to ask where pods would go.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "draino/capacity/placement.hpp"
#include "draino/model/objects.hpp"
#include "draino/model/supporting.hpp"

namespace draino::capacity {

struct Inventory;

/// What is where in a cluster, kept up to date one object at a time and in any order. Not thread-safe.
/// It shares nodes and pods with the caller, who must not change them afterwards.
class Cluster {
 public:
  Cluster();
  Cluster(Cluster&&) noexcept;
  ~Cluster();

  RoomChange put(NodePtr node);
  /// The node's pods stay until they are removed themselves.
  RoomChange removeNode(const std::string& name);

  /// Pods are told apart by UID: one that is replaced under the same name must be removed.
  RoomChange put(PodPtr pod);
  /// Takes the version that was put last, or a later one.
  RoomChange remove(const model::Pod& pod);

  /// The pending pod replaces one that was evicted: its room stays reserved until the scheduler has answered.
  void expect(const model::Pod& replacement);
  /// Other pending pods reserve room for a bounded time, which starts at the next call of this.
  RoomChange setTime(const model::Moment& now);
  std::optional<model::Instant> nextExpiry() const;

  RoomChange put(const model::Namespace& ns);
  RoomChange removeNamespace(const std::string& name);

  RoomChange put(model::Supporting object);
  RoomChange remove(model::SupportingKind kind, const std::string& ns, const std::string& name);
  /// Swaps in a whole list, and makes the kind available.
  RoomChange replace(model::SupportingKind kind, std::vector<model::Supporting> objects);
  /// The same for a list whose objects have been put one by one, and are named by `model::supportingKey`.
  RoomChange keepOnly(model::SupportingKind kind, std::vector<std::string> keys);
  /// The API is not served, or a snapshot lacks the kind: pods that depend on it are Unknown until `replace`.
  /// At first every kind is available, and empty.
  void markUnavailable(model::SupportingKind kind);

  /// Places the pods' replacements in a trial, largest first, after reservations and pending pods have taken their
  /// room. The answer does not depend on the order in which objects were put. The work is bounded: pods past the bound
  /// are Unknown.
  Placement place(const Request& request) const;
  /// HostPorts, PodAntiAffinity or Spread, if that leaves no node for a replacement beside the pod, or if the spread
  /// may be broken once the pod has gone. The work is bounded, and is added to `steps`.
  std::optional<Rule> ruleAgainstSurge(const model::Pod& pod, std::size_t& steps) const;
  /// Those of the request's nodes that the scheduler could give the pod's replacement, once the request's pods have
  /// gone, and those that `mayEnd`. In doubt, a node is among them. The work is bounded, and is added to `steps`.
  std::vector<std::string> landingsOf(const model::Pod& pod, const Request& request, const PodTest& mayEnd,
                                      std::size_t& steps) const;

  /// What ties a bound pod to its node: the cause is Pinned, or MissingKind if that cannot be told.
  std::optional<Shortfall> pinOf(const model::Pod& pod) const;

  /// Names a volume of the pod that is known to be mountable by one node alone, if it has one.
  std::optional<std::string> singleNodeVolumeOf(const model::Pod& pod) const;
  /// Whether a PersistentVolume is attached to the node that none of these pods uses.
  bool hasUnusedAttachment(const std::string& node, const std::vector<PodPtr>& pods) const;

 private:
  std::unique_ptr<Inventory> inventory_;
};

}  // namespace draino::capacity
