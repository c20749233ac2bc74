#pragma once

#include "gates/gates.hpp"

namespace draino::drain::gates {

inline std::optional<Reason> pauseOn(const NodeView& view, const std::string& ns) {
  if (!view.namespaceSettings(ns).paused) return std::nullopt;
  return Reason{Why::Paused, "paused by draino/paused on Namespace " + ns};
}

inline std::optional<Reason> clusterPause(const NodeView& view, const BoundPolicy& /*policy*/) {
  return pauseOn(view, view.settings().ownNamespace);
}

inline std::optional<Reason> tenantPause(const NodeView& view, const BoundPolicy& policy) {
  return pauseOn(view, policy.spec->ns);
}

/// Whether the service or the policy's namespace is paused.
inline bool isPaused(const NodeView& view, const BoundPolicy& policy) {
  return clusterPause(view, policy) || tenantPause(view, policy);
}

}  // namespace draino::drain::gates
