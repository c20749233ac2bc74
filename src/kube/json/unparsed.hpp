// What is left of an object that the parser jumps over.
#pragma once

#include <string_view>

namespace draino::kube {

/// The key of its only member, which holds its text.
inline constexpr std::string_view kUnparsed = "unparsed";

}  // namespace draino::kube
