#pragma once

#include <chrono>

#include "gates/gates.hpp"

namespace draino::drain::gates {

/// When the next window opens, unless one is open or there are none.
inline std::optional<model::WallTime> closedUntil(const NodeView& view, const std::vector<policy::Window>& windows) {
  if (windows.empty()) return std::nullopt;
  const model::Moment now = view.now();
  // The wall clock can jump while the steady one waits, and nothing tells when a window closes.
  view.alarm().by(now.steady + std::chrono::minutes(10));
  const model::WallTime opening = policy::nextOpening(windows, now.wall);
  return view.passed(now.steady + (opening - now.wall)) ? std::nullopt : std::optional(opening);
}

inline std::optional<Reason> window(const NodeView& view, const BoundPolicy& policy) {
  const std::optional<model::WallTime> opening = closedUntil(view, policy.spec->windows);
  if (!opening) return std::nullopt;
  return Reason{Why::Window, "the next window opens at " + model::formatTimestamp(*opening)};
}

}  // namespace draino::drain::gates
