// Suggests the name that was meant by a misspelt one.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

namespace draino::policy {

/// In lower case, without `-` and `_`.
std::string foldName(std::string_view name);

/// The known name that a misspelt one most likely means.
struct Nearest {
  std::string_view name;
  /// Edits, between the folded names.
  std::size_t distance = 0;
};

Nearest nearestName(std::string_view name, std::span<const std::string_view> known);

}  // namespace draino::policy
