// Which settings an audit suggests for one pod, and where they go.
#pragma once

#include <set>
#include <vector>

#include "pods/filters.hpp"
#include "preview/previewed_node.hpp"

namespace draino::drain {

std::set<Setting> settingsFor(const NodeView& view, const PreviewState& preview, const Claim& claim,
                              const PodVerdict& verdict, const std::vector<Impediment>& impediments);

}  // namespace draino::drain
