// Holds all work while a Namespace has draino/paused.
#pragma once

#include "gates/gates.hpp"

namespace draino::drain::gates {

inline std::optional<Hold> pauseOn(const NodeView& view, const std::string& ns) {
  if (!view.namespaceSettings(ns).paused) return std::nullopt;
  return Reason{Why::Paused, "paused by draino/paused on Namespace " + ns};
}

inline std::optional<Hold> clusterPause(const NodeView& view, const Claim& /*claim*/) {
  return pauseOn(view, view.settings().ownNamespace);
}

inline std::optional<Hold> tenantPause(const NodeView& view, const Claim& claim) {
  return pauseOn(view, claim.settings().ns);
}

/// Whether the service or the policy's namespace is paused.
inline bool isPaused(const NodeView& view, const Claim& claim) {
  return clusterPause(view, claim) || tenantPause(view, claim);
}

}  // namespace draino::drain::gates
