// Matches a pod's device requests to the free devices of one node.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "devices/device_stock.hpp"
#include "effort.hpp"

namespace draino::capacity {

/// One way to meet a request on one node.
struct DeviceOption {
  std::vector<const StockedDevice*> candidates;
  std::size_t count = 0;
  /// All the devices that are chosen under one of these must agree on its attribute.
  std::vector<const model::DeviceMatch*> matches;
  /// Tells apart claims that are made from one template.
  std::size_t claim = 0;
};

/// A request's options, in order of preference.
using DeviceDemand = std::vector<DeviceOption>;

struct DeviceSearchResult {
  enum class Outcome : std::uint8_t { Found, Impossible, GaveUp };

  Outcome outcome = Outcome::Impossible;
  std::vector<const StockedDevice*> devices;
};

/// Finds distinct devices for every demand, by backtracking for a bounded number of steps.
DeviceSearchResult searchDevices(const std::vector<DeviceDemand>& demands, Effort& effort);

}  // namespace draino::capacity
