// Keeps drainBuffer between two drains, and between two recycled pods.
#pragma once

#include <fmt/format.h>

#include "gates/gates.hpp"
#include "memory/drain_starts.hpp"

namespace draino::drain::gates {

inline std::optional<Hold> bufferAfter(const NodeView& view, const Claim& claim, const std::string& key) {
  const model::Duration buffer = claim.settings().drainBuffer;
  const std::optional<model::Moment> last = view.lastStart(key);
  if (!last || view.passed(last->steady + buffer)) return std::nullopt;
  return Reason{Why::DrainBuffer, fmt::format("drainBuffer ({}) lasts until {}", model::formatDuration(buffer),
                                              model::formatTimestamp(last->wall + buffer))};
}

inline std::optional<Hold> drainBuffer(const NodeView& view, const Claim& claim) {
  if (claim.settings().drainBuffer == model::Duration::zero()) return std::nullopt;
  if (view.used(Count::UnconfirmedStarts, claim.policy->id) > 0) {
    return Reason{Why::DrainBuffer, "drainBuffer: another drain is starting"};
  }
  return bufferAfter(view, claim, claim.policy->id);
}

inline std::optional<Hold> recycleBuffer(const NodeView& view, const Claim& claim) {
  return bufferAfter(view, claim, claim.policy->id + kRecycleSuffix);
}

}  // namespace draino::drain::gates
