// Parses and prints Kubernetes quantities, such as `500m` and `2Gi`.
#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>

#include "draino/model/result.hpp"

namespace draino::model {

/// No amount is larger, so that sums of many cannot overflow unnoticed. It is 4 EiB.
inline constexpr std::int64_t maxAmount = std::int64_t{1} << 62;

/// A Kubernetes quantity on both of the scales in use. Each is rounded away from zero and stops at `maxAmount`.
struct Quantity {
  std::int64_t whole = 0;
  std::int64_t milli = 0;

  auto operator<=>(const Quantity&) const = default;
};

/// Reads `250m`, `1.5Gi`, `1e3` and the like.
Result<Quantity> parseQuantity(std::string_view text);
/// Thousandths as a decimal number: `1.5`.
std::string formatMilli(std::int64_t milli);
/// With a binary suffix and at most two decimals: `1.5Gi`.
std::string formatBytes(std::int64_t bytes);

}  // namespace draino::model
