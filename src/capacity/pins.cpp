#include "pins.hpp"

#include <algorithm>

#include "devices/devices.hpp"
#include "effort.hpp"

namespace draino::capacity {
namespace {

/// `kubernetes.io/hostname`, and the likes of `topology.topolvm.io/node` that local storage drivers use.
bool identifiesOneNode(std::string_view key) {
  const std::string_view name = key.substr(key.rfind('/') + 1);
  return name == "hostname" || name == "node" || name == "nodename" || name == "node-name" || name == "nodeid";
}

bool namesOneNode(const model::NodeAffinity::Term& term) {
  const auto single = [](const model::Requirement& requirement) {
    return requirement.op == model::Requirement::Operator::In && requirement.values.size() == 1;
  };
  return std::ranges::any_of(term.names, single) ||
         std::ranges::any_of(term.labels.requirements, [&](const auto& requirement) {
           return single(requirement) && identifiesOneNode(requirement.key);
         });
}

bool allowsOnly(const Inventory& inventory, const model::NodeAffinity& affinity, const model::Node& own) {
  // A longer one is left to the placement, which counts its work.
  constexpr std::size_t kMostPinSteps = 64;
  if (stepsOf(affinity) > kMostPinSteps) return false;
  if (!std::ranges::all_of(affinity.terms, namesOneNode) || !affinity.matches(own.name, own.labels)) return false;
  return std::ranges::all_of(inventory.hosts, [&](const Host& host) {
    return !host.node || affinity.matches(host.node->name, host.node->labels) == (host.node.get() == &own);
  });
}

model::NodeAffinity asAffinity(const model::Labels& nodeSelector) {
  model::NodeAffinity::Term term;
  for (const auto& [key, value] : nodeSelector) {
    term.labels.requirements.push_back({key, model::Requirement::Operator::In, {value}});
  }
  return {{term}};
}

}  // namespace

std::optional<std::string> findPin(const Inventory& inventory, const model::Pod& pod) {
  const auto host = inventory.findHost(pod.node);
  if (!host || !inventory.hosts[*host].node) return std::nullopt;
  const auto pins = [&](const auto& affinity) {
    return affinity && allowsOnly(inventory, *affinity, *inventory.hosts[*host].node);
  };
  const model::Constraints& constraints = pod.shape->constraints;
  for (const model::ClaimName& claimName : constraints.volumeClaims) {
    const std::string name = claimName.forPod(pod.name);
    const auto* claim = inventory.catalog.of<model::VolumeClaim>().find(model::supportingKey(pod.ns(), name));
    const auto* volume = claim != nullptr ? inventory.catalog.of<model::Volume>().find(claim->volume) : nullptr;
    if (volume != nullptr && pins(volume->nodeAffinity)) return "the local volume of its claim " + name;
  }
  for (const std::string& name : constraints.resourceClaims) {
    const auto* claim = inventory.catalog.of<model::ResourceClaim>().find(model::supportingKey(pod.ns(), name));
    if (claim != nullptr && outlives(*claim, pod) && pins(claim->nodes)) return "the shared ResourceClaim " + name;
  }
  if (!constraints.nodeSelector.empty() && pins(std::optional(asAffinity(constraints.nodeSelector))))
    return "its node selector";
  if (pins(constraints.nodeAffinity)) return "its node affinity";
  return std::nullopt;
}

std::optional<model::SupportingKind> kindThatMayHidePin(const Catalog& catalog, const model::Pod& pod) {
  using Kind = model::SupportingKind;
  const model::Constraints& constraints = pod.shape->constraints;
  if (!constraints.volumeClaims.empty()) {
    if (!catalog.of<model::VolumeClaim>().available) return Kind::VolumeClaim;
    if (!catalog.of<model::Volume>().available) return Kind::Volume;
  }
  if (!constraints.resourceClaims.empty()) {
    if (!catalog.of<model::ResourceClaim>().available) return Kind::ResourceClaim;
    if (!catalog.of<model::DeviceClass>().available) return Kind::DeviceClass;
    if (!catalog.of<model::ResourceSlice>().available) return Kind::ResourceSlice;
  }
  return std::nullopt;
}

}  // namespace draino::capacity
