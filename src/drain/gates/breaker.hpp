#pragma once

#include "gates/gates.hpp"

namespace draino::drain::gates {

/// slots/breakers.hpp counts each zone's unwell nodes.
inline std::optional<Reason> breaker(const NodeView& view, const BoundPolicy& /*policy*/) {
  return view.breaker();
}

}  // namespace draino::drain::gates
