#include "inventory.hpp"

#include <algorithm>

namespace draino::capacity {
namespace {

constexpr std::size_t kMostTopologyKeysKept = 8;

const std::string* labelOf(const NodePtr& node, const std::string& key) {
  return node ? node->labels.find(key) : nullptr;
}

}  // namespace

void charge(model::Resources& used, const model::Pod& pod) {
  used.add(pod.shape->requests);
  ++used.pods;
}

void Domains::assign(HostId host, const std::string* value) {
  if (host >= of.size()) of.resize(host + 1);
  of[host] = value != nullptr ? numbers.try_emplace(*value, count()).first->second : none;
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
  hostsByName_.clear();
  if (spareIds.empty()) {
    spareIds.push_back(static_cast<HostId>(hosts.size()));
    hosts.emplace_back();
    for (auto& [label, domains] : domains_) domains.assign(spareIds.back(), nullptr);
  }
  const HostId id = spareIds.back();
  spareIds.pop_back();
  hostIds.emplace(name, id);
  return id;
}

void Inventory::dropHostIfEmpty(const std::string& name) {
  const HostId id = hostIds.at(name);
  if (hosts[id].node || !hosts[id].pods.empty()) return;
  hostsByName_.clear();
  hosts[id] = {};
  spareIds.push_back(id);
  hostIds.erase(name);
}

void Inventory::setNode(HostId id, NodePtr node) {
  Host& host = hosts[id];
  std::erase_if(domains_, [&](const auto& entry) { return entry.second.count() > 2 * hosts.size(); });
  for (auto& [label, domains] : domains_) domains.assign(id, labelOf(node, label));
  host.ready = node && node->ready();
  host.node = std::move(node);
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

const std::vector<HostId>& Inventory::hostsByName() const {
  if (hostsByName_.empty()) {
    for (const auto& [name, id] : hostIds) hostsByName_.push_back(id);
  }
  return hostsByName_;
}

const Domains& Inventory::domains(const std::string& label) const {
  const auto [entry, added] = domains_.try_emplace(label);
  for (HostId id = 0; added && id < hosts.size(); ++id) entry->second.assign(id, labelOf(hosts[id].node, label));
  return entry->second;
}

void Inventory::trimMemos() const {
  if (domains_.size() > kMostTopologyKeysKept) domains_.clear();
}

}  // namespace draino::capacity
