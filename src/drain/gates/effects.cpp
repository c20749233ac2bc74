// Reads a patch's effects from the patch itself, so that a phase cannot forget to name one.

#include <algorithm>

#include "gates/gates.hpp"

namespace draino::drain {

Effects effectsOf(const model::Record* before, const model::NodePatch& patch) {
  using enum Effect;
  Effects effects;
  effects.add(Cordon, patch.unschedulable.value_or(false));
  effects.add(Act, std::ranges::any_of(patch.annotations, [](const auto& each) { return each.second.has_value(); }));
  if (!patch.record) return effects;

  static const model::Record none;
  const model::Record& after = *patch.record;
  const bool taken = before != nullptr;
  // What a new cordon or a new owner inherits does not count as begun.
  const model::Record& own =
      taken && before->policy == after.policy && before->cordonedAt == after.cordonedAt ? *before : none;
  effects.add(Take, !taken);
  effects.add(StartTurn, taken ? &own == &none && kindOf(after) == ClaimKind::Planned : !workOf(after).urgent);
  effects.add(Transfer, taken && before->policy != after.policy);
  effects.add(MoveCordon, taken && after.ownCordon && tenantOf(before->policy) != tenantOf(after.policy));

  effects.add(DrainSlot, after.state == model::NodeState::Draining && own.state != model::NodeState::Draining);
  effects.add(Resume, effects.has(DrainSlot) && own.state == model::NodeState::AwaitingOwners &&
                          (own.awaitsJobs || !own.gangTurn.empty()));
  effects.add(Drain, isDraining(after.state) && !isDraining(own.state));
  effects.add(StartDrain, effects.has(Drain) && !own.drainStartedAt);
  effects.add(Evict, after.askedAt.size() > own.askedAt.size());

  const bool starts = after.isAt(model::stages::kRunning) &&
                      !(own.isAt(model::stages::kRunning) && own.repair->actions == after.repair->actions);
  effects.add(Act, starts);
  effects.add(StartAction, starts);
  effects.add(Proceed,
              starts ? after.repair->actions.size() == 1 : !own.repair && effects.hasAny({StartTurn, StartDrain}));
  return effects;
}

}  // namespace draino::drain
