#include "inventory.hpp"

#include <algorithm>

namespace draino::capacity {
namespace {

constexpr std::size_t kMostTopologyKeysKept = 8;

const std::string* labelOf(const NodePtr& node, const std::string& key) {
  return node ? node->labels.find(key) : nullptr;
}

template <class Pods>
auto placeOfUid(Pods& pods, const model::Uid& uid) {
  return std::ranges::lower_bound(pods, uid, {}, &model::Pod::uid);
}

}  // namespace

void Load::add(const model::Pod& pod, const model::Node& node) {
  const model::PodShape& shape = *pod.shape;
  used.add(shape.requests);
  ++used.pods;
  if (!shape.requests.extended.empty()) {
    std::erase_if(used.extended, [&](const auto& entry) { return node.allocatable.get(entry.first) == 0; });
  }
  hasOutlines |= shape.outline;
  omitted.hostPorts |= shape.omitted.hostPorts;
  omitted.extendedResources |= shape.omitted.extendedResources;
  omitted.requests |= shape.omitted.requests;
}

void Domains::assign(HostId host, const std::string* value) {
  if (host >= of.size()) of.resize(host + 1);
  of[host] = value != nullptr ? numbers.try_emplace(*value, count()).first->second : none;
}

const model::Pod* Host::find(const model::Uid& uid) const {
  const auto found = placeOfUid(pods_, uid);
  return found != pods_.end() && (*found)->uid == uid ? found->get() : nullptr;
}

void Host::put(PodPtr pod) {
  const auto found = placeOfUid(pods_, pod->uid);
  if (found != pods_.end() && (*found)->uid == pod->uid) {
    *found = std::move(pod);
  } else {
    pods_.insert(found, std::move(pod));
    forgetLoad();
  }
}

void Host::remove(const model::Uid& uid) {
  pods_.erase(placeOfUid(pods_, uid));
  forgetLoad();
}

const Load& Host::load() const {
  if (load_) return *load_;
  Load& load = load_.emplace();
  if (!node) return load;
  for (const PodPtr& pod : pods_) load.add(*pod, *node);
  return load;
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
  if (hosts[id].node || !hosts[id].pods().empty()) return;
  hostsByName_.clear();
  hosts[id] = {};
  spareIds.push_back(id);
  hostIds.erase(name);
}

void Inventory::setNode(HostId id, NodePtr node) {
  Host& host = hosts[id];
  std::erase_if(domains_, [&](const auto& entry) { return entry.second.count() > 2 * hosts.size(); });
  for (auto& [label, domains] : domains_) domains.assign(id, labelOf(node, label));
  if (!host.node || !node || host.node->labels != node->labels) {
    countLabelKeys(node, 1);
    countLabelKeys(host.node, -1);
  }
  if (!host.node || !node || host.node->allocatable != node->allocatable) host.forgetLoad();
  host.ready = node && node->ready();
  host.node = std::move(node);
}

void Inventory::countLabelKeys(const NodePtr& node, int change) {
  if (!node) return;
  for (const auto& [key, value] : node->labels) {
    int& nodes = labelKeys_[key];
    nodes += change;
    if (nodes == 0) labelKeys_.erase(key);
  }
}

void Inventory::bind(HostId id, PodPtr pod) {
  index.add(*pod, id);
  hosts[id].put(std::move(pod));
}

bool Inventory::unbind(HostId id, const model::Uid& uid) {
  Host& host = hosts[id];
  const model::Pod* leaving = host.find(uid);
  if (leaving == nullptr) return false;
  index.remove(*leaving, id);
  host.remove(uid);
  return true;
}

const std::vector<HostId>& Inventory::hostsByName() const {
  if (hostsByName_.empty()) {
    for (const auto& [name, id] : hostIds) hostsByName_.push_back(id);
  }
  return hostsByName_;
}

const Domains& Inventory::domains(const std::string& label) const {
  // Pods can name any number of labels that no node has. They all share one memo.
  const auto [entry, added] = domains_.try_emplace(labelKeys_.contains(label) ? label : "");
  for (HostId id = 0; added && id < hosts.size(); ++id) entry->second.assign(id, labelOf(hosts[id].node, entry->first));
  return entry->second;
}

void Inventory::trimMemos() const {
  if (domains_.size() > kMostTopologyKeysKept) domains_.clear();
}

}  // namespace draino::capacity
