// Copies what is one namespace's own out of the running engine, for its forecast.
#pragma once

#include <optional>
#include <string>

#include "draino/drain/preview.hpp"
#include "view/node_view.hpp"

namespace draino::drain {

/// The answer to Engine::copyFor.
std::optional<TenantCopy> copyFor(const ServiceState& service, const std::string& ns, std::size_t mostNodes,
                                  std::size_t mostPods);

}  // namespace draino::drain
