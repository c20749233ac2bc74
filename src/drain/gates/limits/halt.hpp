// Planned work stops while one of its nodes has not come back.
#pragma once

#include "gates/gates.hpp"

namespace draino::drain::gates {

inline std::optional<Hold> halted(const NodeView& view, const Claim& claim) {
  // One request's failed action must not keep all others from a plain drain.
  if (claim.onlyDrainsOnRequest() || view.used(Count::PolicyHalts, claim.policy->id) == 0) return std::nullopt;
  return Reason{Why::Halted,
                "halted, as another node has not come back; it goes on once that is repaired, gone or released"};
}

}  // namespace draino::drain::gates
