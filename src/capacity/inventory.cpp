#include "inventory.hpp"

#include <algorithm>

namespace draino::capacity {

void charge(model::Resources& used, const model::Pod& pod) {
  used.add(pod.shape->requests);
  ++used.pods;
}

const model::Pod* Host::find(const std::string& uid) const {
  const auto found = std::find_if(pods.begin(), pods.end(), [&](const PodPtr& pod) { return pod->uid == uid; });
  return found == pods.end() ? nullptr : found->get();
}

std::optional<HostId> Inventory::findHost(const std::string& name) const {
  const auto found = hostIds.find(name);
  return found == hostIds.end() ? std::nullopt : std::optional(found->second);
}

HostId Inventory::findOrAddHost(const std::string& name) {
  if (const auto id = findHost(name)) return *id;
  if (spareIds.empty()) {
    spareIds.push_back(static_cast<HostId>(hosts.size()));
    hosts.emplace_back();
  }
  const HostId id = spareIds.back();
  spareIds.pop_back();
  hostIds.emplace(name, id);
  return id;
}

void Inventory::dropHostIfEmpty(const std::string& name) {
  const HostId id = hostIds.at(name);
  if (hosts[id].node || !hosts[id].pods.empty()) return;
  hosts[id] = {};
  spareIds.push_back(id);
  hostIds.erase(name);
}

void Inventory::bind(HostId id, PodPtr pod) {
  index.add(*pod, id);
  charge(hosts[id].used, *pod);
  hosts[id].pods.push_back(std::move(pod));
}

bool Inventory::unbind(HostId id, const std::string& uid) {
  Host& host = hosts[id];
  const model::Pod* leaving = host.find(uid);
  if (leaving == nullptr) return false;
  index.remove(*leaving, id);
  std::erase_if(host.pods, [&](const PodPtr& pod) { return pod.get() == leaving; });
  // Sums stop at a ceiling, so subtracting could not undo them.
  host.used = {};
  for (const PodPtr& pod : host.pods) charge(host.used, *pod);
  return true;
}

}  // namespace draino::capacity
