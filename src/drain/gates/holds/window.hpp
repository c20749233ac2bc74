// Holds work until one of the policy's windows opens.
#pragma once

#include "gates/gates.hpp"

namespace draino::drain::gates {

inline std::optional<Hold> window(const NodeView& view, const Claim& claim) {
  const std::optional<model::WallTime> opening = closedUntil(view, claim.settings().windows);
  if (!opening) return std::nullopt;
  return Reason{Why::Window, "the next window opens at " + model::formatTimestamp(*opening)};
}

}  // namespace draino::drain::gates
