#include "volumes.hpp"

#include <algorithm>
#include <array>

#include "draino/model/quantity.hpp"

namespace draino::capacity {
namespace {

using model::SupportingKind;

/// Older volumes give their zones as labels, joined by `__`. Each label has a present and a former name.
constexpr std::array<std::pair<std::string_view, std::string_view>, 4> zoneLabels{{
    {"topology.kubernetes.io/zone", "topology.kubernetes.io/zone"},
    {"topology.kubernetes.io/region", "topology.kubernetes.io/region"},
    {"failure-domain.beta.kubernetes.io/zone", "topology.kubernetes.io/zone"},
    {"failure-domain.beta.kubernetes.io/region", "topology.kubernetes.io/region"},
}};

bool inVolumeZone(const model::Volume& volume, const model::Node& node) {
  if (std::ranges::none_of(zoneLabels, [&](const auto& label) { return node.labels.has(label.first); })) return true;
  return std::ranges::all_of(zoneLabels, [&](const auto& label) {
    const std::string* zones = volume.labels.find(label.first);
    if (zones == nullptr) return true;
    const std::string* zone = node.labels.find(node.labels.has(label.first) ? label.first : label.second);
    return zone != nullptr && ("__" + *zones + "__").find("__" + *zone + "__") != std::string::npos;
  });
}

bool satisfies(const model::Volume& volume, const model::VolumeRequest& request) {
  const auto offered = [&](const std::string& mode) { return std::ranges::count(volume.accessModes, mode) != 0; };
  return volume.bytes >= request.bytes && volume.block == request.block && request.selector.matches(volume.labels) &&
         std::ranges::all_of(request.accessModes, offered);
}

/// Volumes' identities, by driver.
using Attachments = std::map<std::string, std::set<std::string>>;

void addAttachments(const Catalog& catalog, const model::Pod& pod, const std::string& owner, Attachments& into) {
  const auto addByClass = [&](const model::VolumeRequest& request, const std::string& identity) {
    if (const auto* found = storageClassOf(catalog, request).second) into[found->provisioner].insert(identity);
  };
  for (const model::ClaimName& name : pod.shape->constraints.volumeClaims) {
    const std::string key = catalogKey(pod.ns(), name.forPod(pod.name));
    const auto* claim = catalog.of<model::VolumeClaim>().find(key);
    if (claim == nullptr) continue;
    if (const auto* volume = catalog.of<model::Volume>().find(claim->volume)) {
      into[volume->driver].insert(key);
    } else {
      addByClass(claim->request, key);
    }
  }
  for (const auto& volume : pod.shape->constraints.ephemeralVolumes)
    addByClass(volume.request, owner + ":" + volume.name);
}

}  // namespace

std::pair<std::string, const model::StorageClass*> storageClassOf(const Catalog& catalog,
                                                                  const model::VolumeRequest& request) {
  const auto& classes = catalog.of<model::StorageClass>();
  if (request.storageClass) return {*request.storageClass, classes.find(*request.storageClass)};
  std::pair<std::string, const model::StorageClass*> newest;
  for (const auto& [name, candidate] : classes.objects) {
    if (candidate.isDefault && (newest.second == nullptr || candidate.createdAt > newest.second->createdAt)) {
      newest = {name, &candidate};
    }
  }
  return newest;
}

Volumes::Volumes(const Paper& paper, StorageStock& stock, const model::Pod& pod, Findings& findings)
    : paper_(paper), stock_(stock), pod_(pod), findings_(findings) {
  for (const model::ClaimName& name : pod.shape->constraints.volumeClaims) addClaim(name.forPod(pod.name));
  for (const auto& volume : pod.shape->constraints.ephemeralVolumes) addUnbound(volume.request, "");
  // kube-scheduler binds the smallest claim first.
  std::ranges::stable_sort(unbound_, {}, [](const Unbound& volume) { return volume.request->bytes; });
}

void Volumes::addClaim(const std::string& name) {
  const auto& claims = paper_.catalog().of<model::VolumeClaim>();
  const auto& volumes = paper_.catalog().of<model::Volume>();
  const auto* claim = claims.find(catalogKey(pod_.ns(), name));
  if (claim == nullptr || claim->deleting) {
    findings_.notFound(claims.available, SupportingKind::VolumeClaim, "the PersistentVolumeClaim " + name);
  } else if (claim->volume.empty()) {
    addUnbound(claim->request, claim->selectedNode);
  } else if (const auto* volume = volumes.find(claim->volume)) {
    bound_.push_back(volume);
  } else {
    findings_.notFound(volumes.available, SupportingKind::Volume, "the PersistentVolume of its claim " + name);
  }
}

void Volumes::addUnbound(const model::VolumeRequest& request, std::string selectedNode) {
  const auto [name, storageClass] = storageClassOf(paper_.catalog(), request);
  if (!paper_.catalog().of<model::StorageClass>().available) {
    findings_.doubts(dependsOn(SupportingKind::StorageClass));
  } else if (storageClass == nullptr || !storageClass->waitsForConsumer) {
    findings_.doubts(cannotEvaluate("a new volume that is bound before the pod is scheduled"));
  } else {
    unbound_.push_back({&request, storageClass, &stock_.supply(name), std::move(selectedNode)});
  }
}

bool Volumes::reachesBound(HostId host) const {
  return std::ranges::all_of(bound_, [&](const model::Volume* volume) {
    const model::Node& node = paper_.node(host);
    return (!volume->nodeAffinity || volume->nodeAffinity->matches(node.name, node.labels)) &&
           inVolumeZone(*volume, node);
  });
}

bool Volumes::withinAttachLimits(HostId host) const {
  if (bound_.empty() && unbound_.empty()) return true;
  const auto* csiNode = paper_.catalog().of<model::CsiNode>().find(paper_.node(host).name);
  if (csiNode == nullptr || csiNode->volumeLimits.empty()) return true;
  Attachments before;
  for (const model::Pod* other : paper_.podsOn(host)) addAttachments(paper_.catalog(), *other, other->uid, before);
  Attachments after = before;
  addAttachments(paper_.catalog(), pod_, "new", after);
  return std::ranges::all_of(csiNode->volumeLimits, [&](const auto& limit) {
    const std::size_t count = after[limit.first].size();
    return count == before[limit.first].size() || static_cast<std::int64_t>(count) <= limit.second;
  });
}

bool Volumes::supplyNew(Offer& offer) const {
  return std::ranges::all_of(unbound_, [&](const Unbound& wanted) {
    if (!wanted.selectedNode.empty()) return wanted.selectedNode == paper_.node(offer.host).name;
    return bindExisting(wanted, offer) || provision(wanted, offer);
  });
}

bool Volumes::bindExisting(const Unbound& wanted, Offer& offer) const {
  const auto inUse = [&](const std::string& name) {
    return std::ranges::count(stock_.taken(), name, &StorageUse::volume) != 0 ||
           std::ranges::count(offer.storage, name, &StorageUse::volume) != 0;
  };
  std::optional<StorageUse> smallest;
  for (const auto* named : (*wanted.supply)[offer.host].volumes) {
    const auto& [name, volume] = *named;
    if ((smallest && volume.bytes >= smallest->bytes) || !satisfies(volume, *wanted.request) || inUse(name)) continue;
    smallest = StorageUse{.volume = name, .bytes = volume.bytes};
  }
  if (smallest) offer.storage.push_back(*smallest);
  return smallest.has_value();
}

bool Volumes::provision(const Unbound& wanted, Offer& offer) const {
  const Catalog& catalog = paper_.catalog();
  const model::Node& node = paper_.node(offer.host);
  const model::StorageClass& storageClass = *wanted.storageClass;
  const auto unlessMissing = [&](bool available, SupportingKind kind) {
    if (!available) offer.doubt = dependsOn(kind);
    return !available;
  };
  const auto refuse = [&] { return unlessMissing(catalog.of<model::Volume>().available, SupportingKind::Volume); };

  if (storageClass.provisioner == "kubernetes.io/no-provisioner") return refuse();
  if (storageClass.topologies && !storageClass.topologies->matches(node.name, node.labels)) return refuse();
  if (drawOnCapacity(wanted, offer)) return true;
  if (unlessMissing(catalog.of<model::CsiDriver>().available, SupportingKind::CsiDriver)) return true;
  const auto* driver = catalog.of<model::CsiDriver>().find(storageClass.provisioner);
  if (driver == nullptr || !driver->reportsCapacity) return true;
  return unlessMissing(catalog.of<model::StorageCapacity>().available, SupportingKind::StorageCapacity) || refuse();
}

bool Volumes::drawOnCapacity(const Unbound& wanted, Offer& offer) const {
  const std::int64_t bytes = wanted.request->bytes;
  const std::string* roomiest = nullptr;
  std::int64_t mostFree = -1;
  for (const auto* named : (*wanted.supply)[offer.host].capacities) {
    const auto& [key, capacity] = *named;
    std::int64_t free = capacity.freeBytes.value_or(capacity.largestVolume.value_or(-1));
    for (const auto* uses : {&stock_.taken(), &std::as_const(offer.storage)}) {
      for (const StorageUse& use : *uses) {
        if (use.capacity == key && free >= 0) free -= use.bytes;
      }
    }
    if (free < bytes || capacity.largestVolume.value_or(model::maxAmount) < bytes || free <= mostFree) continue;
    roomiest = &key;
    mostFree = free;
  }
  if (roomiest == nullptr) return false;
  offer.storage.push_back({.capacity = *roomiest, .bytes = bytes});
  offer.freeStorage = offer.freeStorage.value_or(0) + static_cast<double>(mostFree);
  return true;
}

}  // namespace draino::capacity
