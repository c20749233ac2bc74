// The patch that starts an action.
#pragma once

#include <algorithm>

#include "phases/patches.hpp"
#include "phases/running_action.hpp"

namespace draino::drain {

/// The pods of a dead node are evicted, but cannot end until it is back or gone. Its drain gives up the slot.
inline model::NodePatch repairPatch(const NodeView& view) {
  return isUnderway(view.state()) ? patchTo(view, model::NodeState::Cordoned) : patchInPlace(view);
}

/// The marks go on with the very patch that records the action, so no crash can run it twice.
inline model::NodePatch actionPatch(const NodeView& view, const Claims& claims, const policy::Action& action) {
  model::NodePatch patch = repairPatch(view);
  model::Record& record = *patch.record;
  model::Repair repair{.actions = record.repair ? record.repair->actions : std::vector<std::string>(),
                       .startedAt = view.now().wall,
                       .bootId = view.node().info.bootId,
                       .versions = view.node().info.versions(),
                       .sawUnwell = isUnwell(view, claims),
                       .wasReady = view.node().ready()};
  if (!record.isAt(model::stages::kWithdrawn)) repair.actions.push_back(action.name);
  for (const auto& [key, value] : action.label) patch.labels[key] = value;
  for (const auto& [key, value] : action.annotate) {
    patch.annotations[key] = value;
    repair.annotations.push_back(key);
  }
  if (!record.repair) {
    // The repair of a fault is the same drain and the same actions that the policy's roll has in store for the node.
    const auto planned = std::ranges::find(claims.planned, claims.owner.policy, &Claim::policy);
    record.work = planned == claims.planned.end() ? std::vector<std::string>() : planned->doneKeys;
  }
  // A request that was made anew while its dead node drained has had no cordon of its own.
  if (kindOf(record) == ClaimKind::Request) record.request = view.node().maintenance.request.value_or({}).id;
  record.repair = std::move(repair);
  return patch;
}

}  // namespace draino::drain
