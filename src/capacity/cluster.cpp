#include "draino/capacity/cluster.hpp"

#include <algorithm>

#include "inventory.hpp"
#include "place.hpp"

namespace draino::capacity {
namespace {

bool offersTheSame(const model::Node& a, const model::Node& b) {
  return a.unschedulable == b.unschedulable && a.ready() == b.ready() && a.allocatable == b.allocatable &&
         a.taints == b.taints && a.labels == b.labels;
}

Relief reliefOfUpdate(const model::Pod& before, const model::Pod& after) {
  if (*before.shape != *after.shape) return Relief::Room;
  const bool same = *before.labels == *after.labels && before.deleteBy.has_value() == after.deleteBy.has_value();
  return same ? Relief::None : Relief::Neighbours;
}

Relief putPendingPod(Inventory& inventory, PodPtr pod) {
  PodPtr& slot = inventory.pending[pod->uid];
  const Relief relief = slot ? reliefOfUpdate(*slot, *pod) : Relief::Neighbours;
  slot = std::move(pod);
  return relief;
}

Relief putBoundPod(Inventory& inventory, PodPtr pod) {
  // The room that it held on paper may have been on another node.
  Relief relief = inventory.pending.erase(pod->uid) != 0 ? Relief::Room : Relief::Neighbours;
  const HostId id = inventory.findOrAddHost(pod->node);
  for (PodPtr& known : inventory.hosts[id].pods) {
    if (known->uid != pod->uid) continue;
    if (known->shape == pod->shape && Resident::of(*known, id) == Resident::of(*pod, id)) {
      known = std::move(pod);
      return Relief::None;
    }
    relief = reliefOfUpdate(*known, *pod);
    inventory.unbind(id, pod->uid);
    break;
  }
  inventory.bind(id, std::move(pod));
  return relief;
}

template <class T>
Relief shelve(Shelf<T>& shelf, const std::string& key, T object) {
  if (const T* known = shelf.find(key); known != nullptr && *known == object) return Relief::None;
  shelf.objects.insert_or_assign(key, std::move(object));
  return Relief::Room;
}

}  // namespace

Cluster::Cluster() : inventory_(std::make_unique<Inventory>()) {}
Cluster::Cluster(Cluster&&) noexcept = default;
Cluster& Cluster::operator=(Cluster&&) noexcept = default;
Cluster::~Cluster() = default;

Relief Cluster::put(NodePtr node) {
  const HostId id = inventory_->findOrAddHost(node->name);
  const Host& host = inventory_->hosts[id];
  const bool same = host.node && offersTheSame(*host.node, *node);
  inventory_->setNode(id, std::move(node));
  return same ? Relief::None : Relief::Room;
}

Relief Cluster::removeNode(const std::string& name) {
  const auto id = inventory_->findHost(name);
  if (!id || !inventory_->hosts[*id].node) return Relief::None;
  // `name` may belong to the node.
  const NodePtr node = inventory_->hosts[*id].node;
  inventory_->setNode(*id, nullptr);
  inventory_->dropHostIfEmpty(name);
  return Relief::Neighbours;
}

Relief Cluster::put(PodPtr pod) {
  if (pod->finished()) return remove(*pod);
  if (!pod->node.empty()) return putBoundPod(*inventory_, std::move(pod));
  if (pod->parked || pod->deleteBy) return remove(*pod);
  return putPendingPod(*inventory_, std::move(pod));
}

Relief Cluster::remove(const model::Pod& pod) {
  // Copies, since the cluster may hold the last reference to the pod.
  const std::string uid = pod.uid;
  const std::string node = pod.node;
  if (inventory_->pending.erase(uid) != 0) return Relief::Room;
  const auto id = inventory_->findHost(node);
  if (!id || !inventory_->unbind(*id, uid)) return Relief::None;
  inventory_->dropHostIfEmpty(node);
  return Relief::Room;
}

Relief Cluster::put(const model::Namespace& ns) {
  const auto [entry, added] = inventory_->namespaceLabels.try_emplace(ns.name, ns.labels);
  if (!added && entry->second == ns.labels) return Relief::None;
  entry->second = ns.labels;
  return Relief::Neighbours;
}

Relief Cluster::removeNamespace(const std::string& name) {
  return inventory_->namespaceLabels.erase(name) != 0 ? Relief::Neighbours : Relief::None;
}

Relief Cluster::put(model::Supporting object) {
  const std::string key = catalogKey(object.ns, object.name);
  return std::visit([&]<class T>(T& content) { return shelve(inventory_->catalog.of<T>(), key, std::move(content)); },
                    object.content);
}

Relief Cluster::remove(model::SupportingKind kind, const std::string& ns, const std::string& name) {
  bool removed = false;
  inventory_->catalog.visit(kind, [&](auto& shelf) { removed = shelf.objects.erase(catalogKey(ns, name)) != 0; });
  return removed ? Relief::Room : Relief::None;
}

Relief Cluster::replace(model::SupportingKind kind, std::vector<model::Supporting> objects) {
  inventory_->catalog.visit(kind, [](auto& shelf) { shelf = {}; });
  for (model::Supporting& object : objects) put(std::move(object));
  return Relief::Room;
}

void Cluster::markUnavailable(model::SupportingKind kind) {
  inventory_->catalog.visit(kind, [](auto& shelf) { shelf = {.available = false}; });
}

Placement Cluster::place(const Request& request) const {
  return placeOnPaper(*inventory_, request);
}

}  // namespace draino::capacity
