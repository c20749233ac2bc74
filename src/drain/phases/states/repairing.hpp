// An action is running. Until it ends, nothing else happens to the node.
#pragma once

#include <fmt/format.h>

#include "claims/actions.hpp"
#include "draino/model/text.hpp"
#include "phases/patches.hpp"
#include "phases/running_action.hpp"
#include "phases/state_machine.hpp"
#include "phases/states/withdrawn.hpp"

namespace draino::drain::phases {

inline Reason repairFailed(const model::Repair& repair) {
  return {Why::RepairFailed,
          fmt::format("the action {} did not work: {}; none is left to try, so the node waits for drainoctl release",
                      model::printable(repair.actions.back()), model::printable(repair.problem, 400))};
}

inline Reason quarantined() {
  return {Why::Quarantined, "it is cordoned for a fault too often, and waits for drainoctl release"};
}

inline std::optional<Decision> repairing(const NodeView& view, const Claims& claims) {
  using namespace model::stages;
  model::Repair repair = reviewRepair(view, claims);
  const std::string action = model::printable(repair.actions.back());
  Decision decision{claims.owner, {Why::Repairing}};
  if (repair.stage == kWithdrawn) return std::nullopt;
  if (repair.stage == kRunning) {
    const policy::Action& running = *runningAction(view);
    if (auto hold = canBeWithdrawn(view, running) ? reasonToWithdraw(view, claims, running) : std::nullopt) {
      decision = withdrawnFor(claims, running, std::move(*hold));
      decision.patch = withdrawalPatch(view);
      return decision;
    }
    decision.reason.text = describeWait(view, claims);
  } else if (repair.stage == kSucceeded) {
    decision.reason.text = fmt::format("the action {} has worked", action);
    repair.stage = stageOf(*view.record())->then;
  } else if (claims.owner && actionsOf(view, *claims.owner.policy).next(*view.record()) != nullptr) {
    decision.reason.text = fmt::format("the action {} did not work: {}", action, repair.problem);
  } else {
    repair.stage = kFailed;
    decision.reason = repairFailed(repair);
  }
  if (repair == view.record()->repair) return decision;
  decision.patch = patchInPlace(view);
  decision.patch->record->repair = std::move(repair);
  return decision;
}

}  // namespace draino::drain::phases
