#include "draino/capacity/cluster.hpp"

#include <algorithm>

#include "findings.hpp"
#include "inventory.hpp"
#include "landings.hpp"
#include "pins.hpp"
#include "place.hpp"
#include "surge.hpp"

namespace draino::capacity {
namespace {

bool offersTheSame(const model::Node& a, const model::Node& b) {
  return a.unschedulable == b.unschedulable && a.ready() == b.ready() && a.allocatable == b.allocatable &&
         a.taints == b.taints && a.labels == b.labels && a.declaredFeatures == b.declaredFeatures;
}

RoomChange reliefOfUpdate(const model::Pod& before, const model::Pod& after) {
  if (*before.shape != *after.shape) return RoomChange::MoreRoom;
  const bool same = *before.labels == *after.labels && before.deleteBy.has_value() == after.deleteBy.has_value();
  return same ? RoomChange::None : RoomChange::Neighbours;
}

RoomChange putPendingPod(Inventory& inventory, PodPtr pod) {
  const model::Pod* known = inventory.pending.find(pod->uid);
  RoomChange change = known != nullptr ? reliefOfUpdate(*known, *pod) : RoomChange::Neighbours;
  if (known != nullptr && known->nominatedNode != pod->nominatedNode) change = RoomChange::MoreRoom;
  return inventory.pending.put(std::move(pod)) ? change : RoomChange::None;
}

RoomChange putBoundPod(Inventory& inventory, PodPtr pod) {
  inventory.pending.noteAnswer(pod->uid);
  // The room that it held in a trial may have been on another node.
  RoomChange change = inventory.pending.remove(pod->uid) ? RoomChange::MoreRoom : RoomChange::Neighbours;
  const HostId id = inventory.findOrAddHost(pod->node);
  if (const model::Pod* known = inventory.hosts[id].find(pod->uid)) {
    if (known->shape == pod->shape && Resident::of(*known, id) == Resident::of(*pod, id)) {
      inventory.hosts[id].put(std::move(pod));
      return RoomChange::None;
    }
    change = reliefOfUpdate(*known, *pod);
    inventory.unbind(id, pod->uid);
  }
  inventory.bind(id, std::move(pod));
  return change;
}

template <class T>
RoomChange shelve(Shelf<T>& shelf, const std::string& key, T object, bool outline) {
  if (outline) {
    shelf.objects.erase(key);
    return shelf.outlines.insert(key).second ? RoomChange::MoreRoom : RoomChange::None;
  }
  if (const T* known = shelf.find(key); known != nullptr && *known == object) return RoomChange::None;
  shelf.outlines.erase(key);
  shelf.objects.insert_or_assign(key, std::move(object));
  return RoomChange::MoreRoom;
}

}  // namespace

Cluster::Cluster() : inventory_(std::make_unique<Inventory>()) {}
Cluster::Cluster(Cluster&&) noexcept = default;
Cluster::~Cluster() = default;

RoomChange Cluster::put(NodePtr node) {
  const HostId id = inventory_->findOrAddHost(node->name);
  const Host& host = inventory_->hosts[id];
  const bool same = host.node && offersTheSame(*host.node, *node);
  inventory_->setNode(id, std::move(node));
  return same ? RoomChange::None : RoomChange::MoreRoom;
}

RoomChange Cluster::removeNode(const std::string& name) {
  const auto id = inventory_->findHost(name);
  if (!id || !inventory_->hosts[*id].node) return RoomChange::None;
  // `name` may belong to the node.
  const NodePtr node = inventory_->hosts[*id].node;
  inventory_->setNode(*id, nullptr);
  inventory_->dropHostIfEmpty(name);
  return RoomChange::Neighbours;
}

RoomChange Cluster::put(PodPtr pod) {
  if (pod->finished()) return remove(*pod);
  if (!pod->node.empty()) return putBoundPod(*inventory_, std::move(pod));
  if (pod->parked) inventory_->pending.noteAnswer(pod->uid);
  if (pod->deleteBy || (pod->parked && pod->nominatedNode.empty())) return remove(*pod);
  return putPendingPod(*inventory_, std::move(pod));
}

RoomChange Cluster::remove(const model::Pod& pod) {
  // Copies, since the cluster may hold the last reference to the pod.
  const model::Uid uid = pod.uid;
  const std::string node = pod.node;
  if (inventory_->pending.remove(uid)) return RoomChange::MoreRoom;
  const auto id = inventory_->findHost(node);
  if (!id || !inventory_->unbind(*id, uid)) return RoomChange::None;
  inventory_->dropHostIfEmpty(node);
  return RoomChange::MoreRoom;
}

void Cluster::expect(const model::Pod& replacement) {
  inventory_->pending.expect(replacement.uid);
}

RoomChange Cluster::setTime(const model::Moment& now) {
  return inventory_->pending.setTime(now) ? RoomChange::MoreRoom : RoomChange::None;
}

std::optional<model::Instant> Cluster::nextExpiry() const {
  return inventory_->pending.nextExpiry();
}

RoomChange Cluster::put(const model::Namespace& ns) {
  if (ns.outline) return removeNamespace(ns.name);
  const auto [entry, added] = inventory_->namespaceLabels.try_emplace(ns.name, ns.labels);
  if (!added && entry->second == ns.labels) return RoomChange::None;
  entry->second = ns.labels;
  return RoomChange::Neighbours;
}

RoomChange Cluster::removeNamespace(const std::string& name) {
  return inventory_->namespaceLabels.erase(name) != 0 ? RoomChange::Neighbours : RoomChange::None;
}

RoomChange Cluster::put(model::Supporting object) {
  const std::string key = model::supportingKey(object.ns, object.name);
  return std::visit(
      [&]<class T>(T& content) { return shelve(inventory_->catalog.of<T>(), key, std::move(content), object.outline); },
      object.content);
}

RoomChange Cluster::remove(model::SupportingKind kind, const std::string& ns, const std::string& name) {
  bool removed = false;
  const std::string key = model::supportingKey(ns, name);
  inventory_->catalog.visit(kind,
                            [&](auto& shelf) { removed = shelf.objects.erase(key) + shelf.outlines.erase(key) != 0; });
  return removed ? RoomChange::MoreRoom : RoomChange::None;
}

RoomChange Cluster::replace(model::SupportingKind kind, std::vector<model::Supporting> objects) {
  std::vector<std::string> keys;
  for (model::Supporting& object : objects) {
    keys.push_back(model::supportingKey(object.ns, object.name));
    put(std::move(object));
  }
  return keepOnly(kind, std::move(keys));
}

RoomChange Cluster::keepOnly(model::SupportingKind kind, std::vector<std::string> keys) {
  std::ranges::sort(keys);
  const auto isGone = [&](const std::string& key) { return !std::ranges::binary_search(keys, key); };
  inventory_->catalog.visit(kind, [&](auto& shelf) {
    std::erase_if(shelf.objects, [&](const auto& entry) { return isGone(entry.first); });
    std::erase_if(shelf.outlines, isGone);
    shelf.available = true;
  });
  return RoomChange::MoreRoom;
}

void Cluster::markUnavailable(model::SupportingKind kind) {
  inventory_->catalog.visit(kind, [](auto& shelf) { shelf = {.available = false}; });
}

Placement Cluster::place(const Request& request) const {
  return placeOnPaper(*inventory_, request);
}

std::optional<Rule> Cluster::ruleAgainstSurge(const model::Pod& pod, std::size_t& steps) const {
  return findRuleAgainstSurge(*inventory_, pod, steps);
}

std::vector<std::string> Cluster::landingsOf(const model::Pod& pod, const Request& request, const PodTest& mayEnd,
                                             std::size_t& steps) const {
  return findLandings(*inventory_, pod, request, mayEnd, steps);
}

std::optional<Shortfall> Cluster::pinOf(const model::Pod& pod) const {
  if (!needsRoom(pod)) return std::nullopt;
  std::optional<Shortfall> pin;
  if (auto subject = findPin(*inventory_, pod)) {
    pin = Shortfall{.cause = Shortfall::Cause::Pinned, .subject = std::move(*subject)};
  } else if (const auto kind = kindThatMayHidePin(inventory_->catalog, pod)) {
    pin = dependsOn(*kind);
  } else {
    return std::nullopt;
  }
  pin->ns = pod.ns();
  pin->pod = pod.name;
  return pin;
}

}  // namespace draino::capacity
