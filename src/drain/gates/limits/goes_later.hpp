// Has the nodes with nothing to wait for go first, then those with jobs, and then gangs.
#pragma once

#include "gates/gates.hpp"

namespace draino::drain::gates {

inline Reason othersGoFirst(Burden burden) {
  return {Why::GoesLater, burden == Burden::Gang ? "its gang goes after the nodes that hold none"
                                                 : "it has jobs to wait for, so the nodes that have none go first"};
}

inline std::optional<Hold> goesLater(const NodeView& view, const Claim& claim) {
  if (!view.anyAheadOf(claim.turn.burden(), claim.policy->id)) return std::nullopt;
  return othersGoFirst(claim.turn.burden());
}

}  // namespace draino::drain::gates
