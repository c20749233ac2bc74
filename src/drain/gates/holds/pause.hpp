// Holds all work while a Namespace has draino/paused, and a policy's planned work after `drainoctl roll pause`.
#pragma once

#include "gates/gates.hpp"
#include "turns/concerns.hpp"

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

inline std::optional<Hold> rollPause(const NodeView& view, const Claim& claim) {
  const std::string& policy = claim.policy->id;
  if (!isRollPaused(view, policy)) return std::nullopt;
  if (view.rollControlOf(policy).lastTriggerRemoved)
    return Reason{Why::RollPaused,
                  "paused while the edited text has a policy with no trigger; add one, or delete that policy"};
  const char* cause =
      view.rollControlOf(policy).error.empty() ? "by drainoctl roll pause" : "as draino/roll-control cannot be read";
  return Reason{Why::RollPaused, fmt::format("paused {}; to go on: {}", cause, resumeCommand(policy))};
}

/// Whether the service, the policy's namespace or its planned work is paused.
inline bool isPaused(const NodeView& view, const Claim& claim) {
  return clusterPause(view, claim) || tenantPause(view, claim) || (!claim.work().urgent && rollPause(view, claim));
}

}  // namespace draino::drain::gates
