#pragma once

#include "triggers/triggers.hpp"

namespace draino::drain::triggers {

/// For `drainoctl plan --node`.
inline void supposed(const NodeView& view, const BoundPolicy& policy, TriggerResult& result) {
  if (!view.tracked().supposed || result.signal == Signal::Firing) return;
  if (policy.spec->hasNodeTrigger() || policy.id == kStandInId) result.fire("--node");
}

}  // namespace draino::drain::triggers
