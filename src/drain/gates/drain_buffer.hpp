#pragma once

#include <fmt/format.h>

#include "gates/gates.hpp"
#include "slots/drain_starts.hpp"

namespace draino::drain::gates {

inline std::optional<Reason> bufferAfter(const NodeView& view, const BoundPolicy& policy, const std::string& key) {
  const model::Duration buffer = policy.spec->drainBuffer;
  const std::optional<model::Moment> last = view.lastStart(key);
  if (!last || view.passed(last->steady + buffer)) return std::nullopt;
  return Reason{Why::DrainBuffer, fmt::format("drainBuffer ({}) lasts until {}", model::formatDuration(buffer),
                                              model::formatTimestamp(last->wall + buffer))};
}

inline std::optional<Reason> drainBuffer(const NodeView& view, const BoundPolicy& policy) {
  if (policy.spec->drainBuffer == model::Duration::zero()) return std::nullopt;
  if (view.used(Count::UnconfirmedStarts, policy.id) > 0) {
    return Reason{Why::DrainBuffer, "drainBuffer: another drain is starting"};
  }
  return bufferAfter(view, policy, policy.id);
}

inline std::optional<Reason> recycleBuffer(const NodeView& view, const BoundPolicy& policy) {
  return bufferAfter(view, policy, policy.id + kRecycleSuffix);
}

}  // namespace draino::drain::gates
