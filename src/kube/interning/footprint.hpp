// Estimates the memory that a decoded value takes.
#pragma once

#include <cstddef>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>

#include "draino/model/pod.hpp"
#include "draino/model/supporting.hpp"

/// About how much memory a decoded value holds outside itself. A field that a tenant can fill must be listed here.
namespace draino::kube::footprint {

inline auto partsOf(const model::Requirement& x) {
  return std::tie(x.key, x.values);
}
inline auto partsOf(const model::Selector& x) {
  return std::tie(x.requirements);
}
inline auto partsOf(const model::NodeAffinity::Term& x) {
  return std::tie(x.labels, x.names);
}
inline auto partsOf(const model::NodeAffinity& x) {
  return std::tie(x.terms);
}
inline auto partsOf(const model::PodAffinityTerm& x) {
  return std::tie(x.topologyKey, x.pods, x.namespaces, x.namespaceSelector);
}
inline auto partsOf(const model::Spread& x) {
  return std::tie(x.topologyKey, x.pods, x.matchLabelKeys);
}
inline auto partsOf(const model::HostPort& x) {
  return std::tie(x.protocol, x.address);
}
inline auto partsOf(const model::VolumeRequest& x) {
  return std::tie(x.storageClass, x.accessModes, x.selector);
}
inline auto partsOf(const model::EphemeralVolume& x) {
  return std::tie(x.name, x.request);
}
inline auto partsOf(const model::ClaimName& x) {
  return std::tie(x.text);
}
inline auto partsOf(const model::InlineDisk& x) {
  return std::tie(x.driver, x.id);
}
inline auto partsOf(const model::Toleration& x) {
  return std::tie(x.key, x.value, x.effect);
}
inline auto partsOf(const model::Constraints& x) {
  return std::tie(x.nodeSelector, x.nodeAffinity, x.hostPorts, x.affinity, x.antiAffinity, x.spread, x.volumeClaims,
                  x.ephemeralVolumes, x.inlineDisks, x.resourceClaims, x.resourceClaimTemplates, x.unsupported);
}
inline auto partsOf(const model::Detachment& x) {
  return std::tie(x.installation, x.hash, x.replicaSet, x.replicaSetUid);
}
inline auto partsOf(const model::PodShape& x) {
  return std::tie(x.ns, x.controllerKind, x.controllerUid, x.emptyDirs, x.memoryDirs, x.tolerations,
                  x.requests.extended, x.constraints, x.unreadable, x.controllerName, x.detachment, x.priorityClass,
                  x.podGroup);
}
inline auto partsOf(const model::VolumeClaim& x) {
  return std::tie(x.request, x.volume, x.selectedNode);
}
inline auto partsOf(const model::StorageCapacity& x) {
  return std::tie(x.storageClass, x.nodes);
}
inline auto partsOf(const model::DeviceChoice& x) {
  return std::tie(x.name, x.deviceClass, x.selectors);
}
inline auto partsOf(const model::DeviceMatch& x) {
  return std::tie(x.attribute, x.requests);
}
inline auto partsOf(const model::DeviceNeeds& x) {
  return std::tie(x.requests, x.matches);
}
template <class First, class Second>
auto partsOf(const std::pair<First, Second>& x) {
  return std::tie(x.first, x.second);
}

template <class T>
std::size_t of(const T& value) {
  constexpr std::size_t kShortText = 15;
  constexpr std::size_t kAllocation = 16;
  if constexpr (std::is_arithmetic_v<T>) {
    return 0;
  } else if constexpr (std::is_same_v<T, std::string>) {
    return value.size() > kShortText ? value.size() + kAllocation : 0;
  } else if constexpr (requires { value.has_value(); }) {
    return value ? of(*value) : 0;
  } else if constexpr (requires { value.begin(); }) {
    std::size_t bytes = value.empty() ? 0 : kAllocation;
    for (const auto& element : value) bytes += sizeof(element) + of(element);
    return bytes;
  } else {
    return std::apply([](const auto&... parts) { return (of(parts) + ...); }, partsOf(value));
  }
}

}  // namespace draino::kube::footprint
