// A node that the service must not touch.
#pragma once

#include "phases/decision.hpp"
#include "phases/running_action.hpp"

namespace draino::drain::phases {

inline std::optional<Decision> underDryRun(const NodeView& view, const Claims& /*claims*/) {
  if (!view.settings().defaults.dryRun) return std::nullopt;
  return Decision{.reason = {Why::DryRun, "--dry-run: the node is left as it is"}};
}

/// Why nothing is done to the node, beyond taking an action's marks off.
inline std::optional<Reason> reasonToLeaveAlone(const NodeView& view) {
  std::optional<Reason> reason = handsOff(view);
  // Karpenter taints a node that is deleted, and the action still has to be timed.
  const policy::Action* action = runningAction(view);
  if (reason && reason->why == Why::Autoscaler && action != nullptr && action->until == policy::Action::Until::Gone) {
    return std::nullopt;
  }
  return reason;
}

inline std::optional<Decision> leftAlone(const NodeView& view, const Claims& claims) {
  std::optional<Reason> reason = reasonToLeaveAlone(view);
  return reason ? std::optional(Decision{claims.owner, std::move(*reason)}) : std::nullopt;
}

}  // namespace draino::drain::phases
