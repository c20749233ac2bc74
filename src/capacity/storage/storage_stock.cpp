#include "storage/storage_stock.hpp"

#include <algorithm>

namespace draino::capacity {

// There is often one object for each node: trying every pair would be quadratic.
std::vector<HostId> StorageStock::shortlist(const model::Selector& selector) {
  std::vector<HostId> hosts;
  const auto listing =
      std::ranges::find(selector.requirements, model::Requirement::Operator::In, &model::Requirement::op);
  if (listing == selector.requirements.end()) {
    for (HostId id = 0; id < inventory_.hosts.size(); ++id) {
      if (inventory_.hosts[id].node) hosts.push_back(id);
    }
    return hosts;
  }
  const auto [entry, added] = hostsByLabel_.try_emplace(listing->key);
  for (HostId id = 0; added && id < inventory_.hosts.size(); ++id) {
    const NodePtr& node = inventory_.hosts[id].node;
    if (const std::string* value = node ? node->labels.find(listing->key) : nullptr) entry->second.emplace(*value, id);
  }
  for (const std::string& value : listing->values) {
    for (auto [at, end] = entry->second.equal_range(value); at != end; ++at) hosts.push_back(at->second);
  }
  return hosts;
}

std::set<HostId> StorageStock::hostsMatching(const model::NodeAffinity& affinity) {
  std::set<HostId> hosts;
  for (const auto& term : affinity.terms) {
    for (const HostId id : shortlist(term.labels)) {
      const model::Node& node = *inventory_.hosts[id].node;
      if (affinity.matches(node.name, node.labels)) hosts.insert(id);
    }
  }
  return hosts;
}

const std::vector<StorageStock::Supply>& StorageStock::supply(const std::string& storageClass) {
  const auto [entry, added] = supplies_.try_emplace(storageClass, inventory_.hosts.size());
  std::vector<Supply>& byHost = entry->second;
  if (!added) return byHost;
  for (const auto& named : inventory_.catalog.of<model::Volume>().objects) {
    const model::Volume& volume = named.second;
    if (!volume.available || volume.storageClass != storageClass) continue;
    if (volume.nodeAffinity) {
      for (const HostId id : hostsMatching(*volume.nodeAffinity)) byHost[id].volumes.push_back(&named);
    } else {
      for (Supply& anywhere : byHost) anywhere.volumes.push_back(&named);
    }
  }
  for (const auto& named : inventory_.catalog.of<model::StorageCapacity>().objects) {
    const model::StorageCapacity& capacity = named.second;
    if (!capacity.nodes || capacity.storageClass != storageClass) continue;
    for (const HostId id : shortlist(*capacity.nodes)) {
      if (capacity.nodes->matches(inventory_.hosts[id].node->labels)) byHost[id].capacities.push_back(&named);
    }
  }
  return byHost;
}

}  // namespace draino::capacity
