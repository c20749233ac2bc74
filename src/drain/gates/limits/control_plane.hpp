// Keeps planned work from taking a second node of the control plane away.
#pragma once

#include "gates/gates.hpp"

namespace draino::drain::gates {

inline std::optional<Hold> controlPlaneWhole(const NodeView& view, const Claim& /*claim*/) {
  if (!view.tracked().isControlPlane()) return std::nullopt;
  if (view.used(Count::ControlPlaneAway) > 0) {
    return Reason{Why::ControlPlane,
                  "another control-plane node is cordoned, not Ready, or in a turn that has not settled"};
  }
  if (view.missingControlPlaneNodes() == 0) return std::nullopt;
  return Reason{Why::ControlPlane,
                "a control-plane node is gone, and not replaced; if that is meant: " + resumeCommand("platform")};
}

}  // namespace draino::drain::gates
