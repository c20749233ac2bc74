#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace draino::model {

/// Untrusted text made safe for one line of a terminal, a log or a message: valid UTF-8, with control and
/// bidirectional characters and stray bytes escaped, and cut with "..." after about `maxBytes`.
std::string printable(std::string_view text, std::size_t maxBytes = 256);

}  // namespace draino::model
