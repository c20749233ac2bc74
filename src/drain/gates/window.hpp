#pragma once

#include <chrono>

#include "gates/gates.hpp"

namespace draino::drain::gates {

inline std::optional<Reason> window(const NodeView& view, const BoundPolicy& policy) {
  if (policy.spec->windows.empty()) return std::nullopt;
  const model::Moment now = view.now();
  // The wall clock can jump while the steady one waits, and nothing tells when a window closes.
  view.alarm().by(now.steady + std::chrono::minutes(10));
  const model::WallTime opening = policy::nextOpening(policy.spec->windows, now.wall);
  if (view.passed(now.steady + (opening - now.wall))) return std::nullopt;
  return Reason{Why::Window, "the next window opens at " + model::formatTimestamp(opening)};
}

}  // namespace draino::drain::gates
