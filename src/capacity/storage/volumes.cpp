#include "storage/volumes.hpp"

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

}  // namespace

Volumes::Volumes(const Trial& trial, StorageStock& stock, const model::Pod& pod, Findings& findings)
    : trial_(trial), stock_(stock), pod_(pod), findings_(findings) {
  constexpr std::size_t kStepsPerVolume = 32;
  const model::Constraints& constraints = pod.shape->constraints;
  trial.effort().spend(kStepsPerVolume * (constraints.volumeClaims.size() + constraints.ephemeralVolumes.size() +
                                          constraints.inlineDisks.size()));
  addVolumesOf(trial.catalog(), pod, "new", attached_);
  for (const model::ClaimName& name : constraints.volumeClaims) addClaim(name.forPod(pod.name));
  for (const auto& volume : constraints.ephemeralVolumes) addUnbound(volume.request, "");
  // kube-scheduler binds the smallest claim first.
  std::ranges::stable_sort(unbound_, {}, [](const Unbound& volume) { return volume.request->bytes; });
}

void Volumes::addClaim(const std::string& name) {
  const auto& claims = trial_.catalog().of<model::VolumeClaim>();
  const auto& volumes = trial_.catalog().of<model::Volume>();
  const auto* claim = claims.find(model::supportingKey(pod_.ns(), name));
  if (claim == nullptr || claim->deleting) {
    findings_.notFound(claims, model::supportingKey(pod_.ns(), name), "the PersistentVolumeClaim " + name);
  } else if (claim->volume.empty()) {
    addUnbound(claim->request, claim->selectedNode);
  } else if (const auto* volume = volumes.find(claim->volume)) {
    bound_.push_back(volume);
  } else {
    findings_.notFound(volumes, claim->volume, "the PersistentVolume of its claim " + name);
  }
}

void Volumes::addUnbound(const model::VolumeRequest& request, std::string selectedNode) {
  const auto [name, storageClass] = storageClassOf(trial_.catalog(), request);
  if (!trial_.catalog().of<model::StorageClass>().available) {
    findings_.doubts(dependsOn(SupportingKind::StorageClass));
  } else if (storageClass == nullptr || !storageClass->waitsForConsumer) {
    findings_.doubts(cannotEvaluate("a new volume that is bound before the pod is scheduled"));
  } else {
    unbound_.push_back({&request, storageClass, &stock_.supply(name), std::move(selectedNode)});
  }
}

bool Volumes::reachesBound(HostId host) const {
  return std::ranges::all_of(bound_, [&](const model::Volume* volume) {
    trial_.effort().spend(2 + (volume->nodeAffinity ? stepsOf(*volume->nodeAffinity) : 0));
    const model::Node& node = trial_.node(host);
    return (!volume->nodeAffinity || volume->nodeAffinity->matches(node.name, node.labels)) &&
           inVolumeZone(*volume, node);
  });
}

bool Volumes::withinAttachLimits(Offer& offer) const {
  if (attached_.empty()) return true;
  const auto& csiNodes = trial_.catalog().of<model::CsiNode>();
  const std::string& nodeName = trial_.node(offer.host).name;
  const auto* csiNode = csiNodes.find(nodeName);
  if (csiNodes.outlines.contains(nodeName)) offer.doubt = cannotEvaluate("a CSINode that cannot be read");
  if (csiNode == nullptr) return true;
  return std::ranges::all_of(attached_, [&](const auto& entry) {
    const auto limit = csiNode->volumeLimits.find(entry.first);
    if (limit == csiNode->volumeLimits.end()) return true;
    if (!trial_.catalog().of<model::VolumeAttachment>().outlines.empty()) {
      offer.doubt = cannotEvaluate("a VolumeAttachment that cannot be read");
    }
    trial_.effort().spend(4 * entry.second.size());
    const VolumesByDriver& onNode = stock_.attachedTo(offer.host);
    const auto there = onNode.find(entry.first);
    if (there == onNode.end()) return std::ssize(entry.second) <= limit->second;
    const auto added = std::ranges::count_if(entry.second, [&](const auto& id) { return !there->second.contains(id); });
    return added == 0 || std::ssize(there->second) + added <= limit->second;
  });
}

bool Volumes::supplyNew(Offer& offer) const {
  return std::ranges::all_of(unbound_, [&](const Unbound& wanted) {
    trial_.effort().spend(4);
    if (!wanted.selectedNode.empty()) return wanted.selectedNode == trial_.node(offer.host).name;
    return bindExisting(wanted, offer) || provision(wanted, offer);
  });
}

bool Volumes::bindExisting(const Unbound& wanted, Offer& offer) const {
  const std::size_t steps = 1 + stepsOf(wanted.request->selector) + wanted.request->accessModes.size() / 4;
  trial_.effort().spend((*wanted.supply)[offer.host].volumes.size() * steps);
  const auto inUse = [&](const std::string& name) {
    trial_.effort().spend((stock_.taken().size() + offer.storage.size()) / 4);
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
  const Catalog& catalog = trial_.catalog();
  const model::Node& node = trial_.node(offer.host);
  const model::StorageClass& storageClass = *wanted.storageClass;
  const auto unlessMissing = [&](bool available, SupportingKind kind) {
    if (!available) offer.doubt = dependsOn(kind);
    return !available;
  };
  const auto refuse = [&] { return unlessMissing(catalog.of<model::Volume>().complete(), SupportingKind::Volume); };

  if (storageClass.provisioner == "kubernetes.io/no-provisioner") return refuse();
  if (storageClass.topologies && !storageClass.topologies->matches(node.name, node.labels)) return refuse();
  if (drawOnCapacity(wanted, offer)) return true;
  const auto& drivers = catalog.of<model::CsiDriver>();
  const bool driverKnown = drivers.available && !drivers.outlines.contains(storageClass.provisioner);
  if (unlessMissing(driverKnown, SupportingKind::CsiDriver)) return true;
  const auto* driver = drivers.find(storageClass.provisioner);
  if (driver == nullptr || !driver->reportsCapacity) return true;
  return unlessMissing(catalog.of<model::StorageCapacity>().complete(), SupportingKind::StorageCapacity) || refuse();
}

bool Volumes::drawOnCapacity(const Unbound& wanted, Offer& offer) const {
  const std::int64_t bytes = wanted.request->bytes;
  const std::string* roomiest = nullptr;
  std::int64_t mostFree = -1;
  for (const auto* named : (*wanted.supply)[offer.host].capacities) {
    const auto& [key, capacity] = *named;
    trial_.effort().spend(1 + (stock_.taken().size() + offer.storage.size()) / 16);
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
