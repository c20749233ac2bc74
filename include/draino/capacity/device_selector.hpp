// Tests a device against the CEL selector of a claim or a class.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "draino/model/devices.hpp"
#include "draino/model/result.hpp"

namespace draino::capacity {

struct CelNode;

/// A CEL device selector, of the subset that docs/capacity.md gives.
class DeviceSelector {
 public:
  /// Anything outside the subset is an error.
  static model::Result<DeviceSelector> parse(std::string_view expression);

  /// Empty if the expression fails on this device, as it does on reading an attribute that is absent.
  std::optional<bool> matches(const std::string& driver, const model::Device& device) const;

 private:
  std::shared_ptr<const CelNode> root_;
};

}  // namespace draino::capacity
