#include "devices/device_stock.hpp"

#include <algorithm>
#include <utility>

namespace draino::capacity {
namespace {

/// Only the slices of a pool's newest generation count.
struct NewestGeneration {
  std::int64_t generation = 0;
  std::int64_t slices = 0;
};

using PoolName = std::pair<std::string_view, std::string_view>;

std::map<PoolName, NewestGeneration> newestGenerations(const Shelf<model::ResourceSlice>& slices) {
  std::map<PoolName, NewestGeneration> pools;
  for (const auto& [name, slice] : slices.objects) {
    NewestGeneration& newest = pools[{slice.driver, slice.pool}];
    if (slice.generation > newest.generation) newest = {.generation = slice.generation};
    if (slice.generation == newest.generation) ++newest.slices;
  }
  return pools;
}

bool isTaintedByRule(const Shelf<model::DeviceTaintRule>& rules, const model::ResourceSlice& slice,
                     const model::Device& device) {
  const auto allows = [](const std::string& wanted, const std::string& name) {
    return wanted.empty() || wanted == name;
  };
  return !rules.outlines.empty() || std::ranges::any_of(rules.objects, [&](const auto& named) {
    const model::DeviceId& wanted = named.second.devices;
    return named.second.repels && allows(wanted.pool, slice.pool) && allows(wanted.driver, slice.driver) &&
           allows(wanted.name, device.name);
  });
}

}  // namespace

void DeviceStock::index() {
  if (std::exchange(indexed_, true)) return;
  const auto& slices = catalog_.of<model::ResourceSlice>();
  auto pools = newestGenerations(slices);
  for (const auto& [name, slice] : slices.objects) {
    const NewestGeneration& newest = pools[{slice.driver, slice.pool}];
    if (slice.generation != newest.generation) continue;
    for (const model::Device& device : slice.devices) {
      const StockedDevice stocked{
          .slice = &slice,
          .device = &device,
          .poolInFlux = newest.slices != slice.slicesInPool,
          .taintedByRule = isTaintedByRule(catalog_.of<model::DeviceTaintRule>(), slice, device)};
      const auto [entry, added] = devices_.emplace(stocked.id(), stocked);
      if (added) {
        byNode_[slice.node].push_back(&entry->second);
      } else {
        entry->second.poolInFlux = true;
      }
    }
  }
  for (const auto& [key, claim] : catalog_.of<model::ResourceClaim>().objects) {
    for (const model::DeviceId& id : claim.devices) {
      if (const auto found = devices_.find(id); found != devices_.end()) found->second.holder = &claim;
    }
  }
}

std::vector<const StockedDevice*> DeviceStock::reachableFrom(const model::Node& node) {
  index();
  std::vector<const StockedDevice*> devices = byNode_[node.name];
  for (const StockedDevice* shared : byNode_[""]) {
    const auto& nodes = shared->slice->nodes;
    if (!nodes || nodes->matches(node.name, node.labels)) devices.push_back(shared);
  }
  return devices;
}

void DeviceStock::take(const std::vector<model::DeviceId>& devices) {
  for (const model::DeviceId& id : devices) {
    index();
    if (const auto found = devices_.find(id); found != devices_.end()) found->second.reserved = true;
  }
}

const DeviceSelector* DeviceStock::compile(const std::string& expression) {
  auto found = selectors_.find(expression);
  if (found == selectors_.end()) found = selectors_.emplace(expression, DeviceSelector::parse(expression)).first;
  return found->second ? &*found->second : nullptr;
}

}  // namespace draino::capacity
