// Knows which devices exist and which are taken.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "catalog.hpp"
#include "draino/capacity/device_selector.hpp"
#include "draino/model/node.hpp"

namespace draino::capacity {

/// One published device.
struct StockedDevice {
  const model::ResourceSlice* slice = nullptr;
  const model::Device* device = nullptr;
  /// The claim that has it, if any.
  const model::ResourceClaim* holder = nullptr;
  /// Taken in a trial.
  bool reserved = false;
  /// Some of its pool's slices are missing or too many.
  bool poolInFlux = false;
  /// A DeviceTaintRule selects it, or may.
  bool taintedByRule = false;

  model::DeviceId id() const { return {slice->driver, slice->pool, device->name}; }
};

/// The cluster's devices and who has them. Indexed on first use.
class DeviceStock {
 public:
  explicit DeviceStock(const Catalog& catalog) : catalog_(catalog) {}

  /// Free or not, in a fixed order.
  std::vector<const StockedDevice*> reachableFrom(const model::Node& node);
  void take(const std::vector<model::DeviceId>& devices);
  /// Null if the expression is outside the subset.
  const DeviceSelector* compile(const std::string& expression);

 private:
  void index();

  const Catalog& catalog_;
  bool indexed_ = false;
  std::map<model::DeviceId, StockedDevice> devices_;
  /// Under an empty name, those that are not local to one node.
  std::map<std::string, std::vector<const StockedDevice*>> byNode_;
  std::map<std::string, model::Result<DeviceSelector>> selectors_;
};

}  // namespace draino::capacity
