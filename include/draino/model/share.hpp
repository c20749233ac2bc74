// A limit that is either a number or a percentage.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "draino/model/result.hpp"

namespace draino::model {

/// A count (`3`) or a percentage (`50%`).
struct Share {
  std::size_t amount = 0;
  bool percent = false;

  /// A percentage is rounded up.
  std::size_t of(std::size_t total) const { return percent ? (total * amount + 99) / 100 : amount; }
  bool operator==(const Share&) const = default;
};

Result<Share> parseShare(std::string_view text);
std::string formatShare(Share share);

}  // namespace draino::model
