// Which pods an action would harm.
#pragma once

#include <optional>
#include <vector>

#include "pods/filters.hpp"

namespace draino::drain {

/// Why the pod keeps an action off its node, if it does.
std::optional<PodReport> harmedByAction(const NodeView& view, const BoundPolicy& owner, const PodPtr& pod);

/// A DaemonSet's pod stays on a drained node, so its protection counts only here.
inline bool isProtectedInPlace(const PodVerdict& verdict) {
  return !verdict.occupies &&
         (verdict.keptBy == KeptBy::Flags || verdict.keptBy == KeptBy::Tenant || verdict.keptBy == KeptBy::Doubt);
}

}  // namespace draino::drain
