// Amounts of CPU, memory and other resources.
#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace draino::model {

/// What a node offers or a pod requests. Amounts lie between 0 and `maxAmount`; sums stop there.
struct Resources {
  /// In thousandths.
  std::int64_t cpu = 0;
  std::int64_t memory = 0;
  std::int64_t ephemeralStorage = 0;
  std::int64_t pods = 0;
  /// Extended resources and huge pages, sorted by name, none of them zero.
  std::vector<std::pair<std::string, std::int64_t>> extended;

  /// By Kubernetes' name for the resource. Zero if absent.
  std::int64_t get(std::string_view name) const;
  void set(std::string_view name, std::int64_t amount);
  void add(const Resources& other);
  /// Keeps the larger amount of each resource.
  void raiseTo(const Resources& other);
  auto operator<=>(const Resources&) const = default;
};

}  // namespace draino::model
