#pragma once

#include <algorithm>
#include <functional>

#include "gates/gates.hpp"
#include "phases/record.hpp"

namespace draino::drain::phases {

inline Decision startDrain(const NodeView& view, const TriggerResult& fired, bool resumes) {
  model::NodePatch patch = patchFor(view, resumes ? Event::DrainResumes : Event::DrainStarts);
  giveTo(view, fired, *patch.record);
  if (!resumes) noteDrainStart(view, *patch.record);
  return {fired.policy, Reason{Why::Evicting, "draining for " + fired.firedText()}, std::move(patch),
          drainSlotFor(fired.planned)};
}

inline bool mayOwn(const NodeView& view, const BoundPolicy& policy) {
  const model::Record& record = *view.record();
  if (record.policy == policy.id) return true;
  const bool movesCordon = record.ownCordon && tenantOf(record.policy) != policy.spec->ns;
  return !heldBy(view, policy, movesCordon ? Step::TransferCordon : Step::Transfer);
}

/// A tenant's request takes no node from another namespace that still wants it.
inline bool mayTakeForRequest(const NodeView& view, const Triggers& triggers) {
  const std::string& ns = triggers.request()->policy->spec->ns;
  return ns.empty() || ns == tenantOf(view.record()->policy) || (triggers.firing.empty() && !triggers.ownerFires());
}

/// Who may have a node that is taken. A roll waits until it is back in service.
inline std::vector<const TriggerResult*> claimantsOf(const NodeView& view, const Triggers& triggers) {
  const model::Record& record = *view.record();
  // Or a stranger could end a quarantine or a repair, by taking the node and letting it go.
  if (triggers.ownerFires() && (record.quarantined || record.awaitsRepair())) return {&*triggers.owner};
  std::vector<const TriggerResult*> claimants;
  claimants.reserve(triggers.firing.size() + 2);
  for (const TriggerResult& fired : triggers.firing) claimants.push_back(&fired);
  if (record.planned && triggers.ownerFires()) {
    // A request that may take a node from a fault goes before it, or each would take the node from the other for ever.
    const std::string& ns = triggers.owner->policy->spec->ns;
    const auto yields = [&](const TriggerResult* fault) {
      return model::isRequestPolicy(record.policy) && (ns.empty() || ns == fault->policy->spec->ns);
    };
    claimants.insert(std::ranges::stable_partition(claimants, std::not_fn(yields)).begin(), &*triggers.owner);
  }
  const TriggerResult* request = triggers.request();
  if (request != nullptr && !isCordonedFor(record, *request) && mayTakeForRequest(view, triggers)) {
    claimants.push_back(request);
  }
  return claimants;
}

/// Gives the node to the first triggered policy that can start its drain, or else to the first that may hold its
/// cordon.
inline std::optional<Decision> waiting(const NodeView& view, const Triggers& triggers) {
  const model::Record& record = *view.record();
  std::optional<Decision> decision;
  for (const TriggerResult* claimant : claimantsOf(view, triggers)) {
    const TriggerResult& fired = *claimant;
    const BoundPolicy& policy = *fired.policy;
    if (!mayOwn(view, policy)) continue;
    const bool resumes = isCordonedFor(record, fired) && record.drainStartedAt;
    const std::optional<Reason> hold =
        policy.spec->skipDrain
            ? Reason{Why::CordonOnly, "skipDrain: cordoned for " + fired.firedText()}
            : heldFromDrainSlot(view, policy, resumes ? Step::ResumeDrain : Step::StartDrain, fired.planned);
    if (!hold && view.state() == model::NodeState::Cordoned) return startDrain(view, fired, resumes);
    if (decision) continue;
    // An owner whose trigger may be about to fire again, as after a restart, gives way only to a drain.
    if (triggers.ownerPending()) {
      decision = {triggers.ownerPolicy(), Reason{Why::TriggerPending, triggers.owner->pending}};
      continue;
    }
    decision = {&policy, hold.value_or(Reason{Why::Writing, "passes to another policy"})};
    if (isCordonedFor(record, fired)) continue;
    decision->patch = patchFor(view, Event::OwnerChanges);
    giveTo(view, fired, *decision->patch->record);
  }
  return decision;
}

}  // namespace draino::drain::phases
