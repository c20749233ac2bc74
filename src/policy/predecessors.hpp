// Checks what the policies of one ConfigMap say of each other in `after`.
#pragma once

#include <span>

#include "draino/policy/policy.hpp"
#include "reader.hpp"

namespace draino::policy {

/// Reports a name that no policy has, and a cycle. `offsets` are those of each policy's key `after`.
void checkPredecessors(Reader& reader, std::span<const Policy> policies, std::span<const std::size_t> offsets);

}  // namespace draino::policy
