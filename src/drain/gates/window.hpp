#pragma once

#include <algorithm>
#include <chrono>

#include "gates/gates.hpp"

namespace draino::drain::gates {

inline std::optional<Reason> window(const NodeView& view, const BoundPolicy& policy) {
  const model::Moment now = view.now();
  const model::WallTime opening = policy::nextOpening(policy.spec->windows, now.wall);
  // A window is tied to the wall clock, which can jump while the steady one waits.
  const model::Duration wait = std::min<model::Duration>(opening - now.wall, std::chrono::minutes(10));
  if (view.passed(now.steady + wait)) return std::nullopt;
  return Reason{Why::Window, "the next window opens at " + model::formatTimestamp(opening)};
}

}  // namespace draino::drain::gates
