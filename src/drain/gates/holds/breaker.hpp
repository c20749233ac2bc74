// Holds all work in a zone where too many nodes are unwell.
#pragma once

#include "gates/gates.hpp"

namespace draino::drain::gates {

/// memory/breakers.hpp counts each zone's unwell nodes.
inline std::optional<Hold> breaker(const NodeView& view, const Claim& /*claim*/) {
  return view.breaker();
}

}  // namespace draino::drain::gates
