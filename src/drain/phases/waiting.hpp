#pragma once

#include <algorithm>

#include "gates/gates.hpp"
#include "phases/record.hpp"
#include "pods/pod_kinds.hpp"

namespace draino::drain::phases {

// More than a kubelet runs, and few enough that pods which were merely bound cannot make the record too large to write.
inline constexpr std::size_t kMostToleratingPods = 1000;

/// The UIDs, in order, of the node's pods that a cordon would not keep away.
inline std::vector<std::string> toleratingPods(const NodeView& view) {
  std::vector<std::string> uids;
  for (const PodPtr& pod : view.pods()) {
    if (uids.size() == kMostToleratingPods) break;
    if (toleratesCordon(*pod) && !pod->finished() && !pod->shape->mirror) uids.push_back(pod->uid);
  }
  return uids;
}

inline Decision startDrain(const NodeView& view, const TriggerResult& fired, bool resumes) {
  model::NodePatch patch = patchFor(view, resumes ? Event::DrainResumes : Event::DrainStarts);
  giveTo(view, fired, *patch.record);
  if (!resumes) {
    patch.record->drainStartedAt = view.now().wall;
    patch.record->toleratingPods = toleratingPods(view);
  }
  return {fired.policy, Reason{Why::Evicting, "draining for " + fired.firedText()}, std::move(patch), SlotKind::Drain};
}

inline bool mayOwn(const NodeView& view, const BoundPolicy& policy) {
  const model::Record& record = *view.record();
  if (record.policy == policy.id) return true;
  const bool movesCordon = record.ownCordon && tenantOf(record.policy) != policy.spec->ns;
  return !heldBy(view, policy, movesCordon ? Step::TransferCordon : Step::Transfer);
}

/// Gives the node to the first triggered policy that can start its drain, or else to the first that may hold its
/// cordon.
inline std::optional<Decision> waiting(const NodeView& view, const Triggers& triggers) {
  const model::Record& record = *view.record();
  std::optional<Decision> decision;
  for (const TriggerResult& fired : triggers.firing) {
    const BoundPolicy& policy = *fired.policy;
    if (!mayOwn(view, policy)) continue;
    const bool resumes = record.policy == policy.id && record.drainStartedAt;
    const std::optional<Reason> hold = policy.spec->skipDrain
                                           ? Reason{Why::CordonOnly, "skipDrain: cordoned for " + fired.firedText()}
                                           : heldBy(view, policy, resumes ? Step::ResumeDrain : Step::StartDrain);
    if (!hold && view.state() == model::NodeState::Cordoned) return startDrain(view, fired, resumes);
    if (decision) continue;
    // An owner whose trigger may be about to fire again, as after a restart, gives way only to a drain.
    if (triggers.ownerPending()) {
      decision = {triggers.ownerPolicy(), Reason{Why::TriggerPending, triggers.owner->pending}};
      continue;
    }
    decision = {&policy, hold.value_or(Reason{Why::Writing, "passes to another policy"})};
    if (record.policy == policy.id) continue;
    decision->patch = patchFor(view, Event::OwnerChanges);
    giveTo(view, fired, *decision->patch->record);
  }
  return decision;
}

}  // namespace draino::drain::phases
