#include "phases/history.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "draino/model/text.hpp"
#include "types/past_turns.hpp"
#include "types/pod_kinds.hpp"

namespace draino::drain {
namespace {

std::string_view endingOf(const NodeView& view, const Claims& claims, const model::NodePatch& patch) {
  namespace endings = model::endings;
  if (view.record()->isAt(model::stages::kSucceeded)) return endings::kRepaired;
  if (view.progress().sawUncordon || view.progress().uncordonedByAutoscaler) return endings::kOverridden;
  if (view.node().maintenance.releaseRequested) return endings::kReleased;
  const auto isPostponed = [&](const auto& turn) {
    return isTurnOf(turn, *view.record()) && turn.stage == model::TurnStage::Postponed;
  };
  if (patch.turns && std::ranges::any_of(*patch.turns, isPostponed)) return endings::kPostponed;
  if (patch.record) return endings::kTakenOver;
  return claims.owner ? endings::kCleared : endings::kOrphaned;
}

model::PastCordon pastCordonOf(const NodeView& view, std::string_view ending) {
  const model::Record& record = *view.record();
  const auto left = std::ranges::count_if(view.pods(), [&](const PodPtr& pod) {
    return occupiesNode(*pod) && !pod->deleteBy && pod->createdAt <= record.drainStartedAt.value_or(view.now().wall);
  });
  const model::Duration lasted =
      std::clamp<model::Duration>(view.now().wall - record.cordonedAt, {}, std::chrono::years(100));
  model::PastCordon past{.cordonedAt = std::chrono::floor<std::chrono::seconds>(record.cordonedAt),
                         .lasted = std::chrono::floor<std::chrono::seconds>(lasted),
                         .policy = model::printable(record.policy, 140),
                         .reason = model::printable(fmt::format("{}", fmt::join(record.triggers, "; ")), 240),
                         .podsMoved = std::max(0, record.podsAtStart - static_cast<int>(left)),
                         .ended = std::string(ending),
                         .planned = record.planned,
                         .request = record.request,
                         .platformFault = record.platformFault && !tenantOf(record.policy).empty()};
  if (record.quarantined) past.step = model::kQuarantined;
  if (record.isAt(model::stages::kFailed)) past.step = model::kFailed;
  if (record.repair) past.actions = record.repair->actions;
  return past;
}

/// The least that is lost when the history is full. No planned work, and no other namespace's cordons, can wipe out
/// a count of faults.
model::History::iterator firstToForget(model::History& history) {
  const auto countedFor = [](const model::PastCordon& past) { return past.platformFault ? "" : tenantOf(past.policy); };
  return std::ranges::min_element(history, {}, [&](const model::PastCordon& past) {
    const auto faults = std::ranges::count_if(history, [&](const model::PastCordon& other) {
      return !other.planned && countedFor(other) == countedFor(past);
    });
    return past.planned ? std::tuple(0, std::ptrdiff_t{0}) : std::tuple(countedFor(past).empty() ? 2 : 1, -faults);
  });
}

/// The faults before a quarantine have been looked into, and count no more. Another tenant's never did.
bool failsTooOften(const model::History& history, const policy::Policy& policy, model::WallTime now) {
  std::size_t faults = 1;
  for (const model::PastCordon& past : history) {
    const bool own = tenantOf(past.policy).empty() || tenantOf(past.policy) == policy.ns;
    if (!past.planned && (own || past.platformFault) && past.cordonedAt + policy.quarantine->within > now) ++faults;
    if (own && past.step == model::kQuarantined) faults = 1;
  }
  return faults >= policy.quarantine->after;
}

}  // namespace

bool endsCordon(const NodeView& view, const model::NodePatch& patch) {
  if (view.record() == nullptr || view.state() == model::NodeState::Overridden) return false;
  return !patch.record || patch.record->state == model::NodeState::Overridden ||
         patch.record->cordonedAt != view.record()->cordonedAt;
}

void remember(const NodeView& view, const Claims& claims, model::NodePatch& patch) {
  const model::Record* before = view.record();
  const model::Maintenance& stored = view.node().maintenance;
  const bool ends = endsCordon(view, patch);
  if (ends) {
    model::History& history = patch.history.emplace(stored.history);
    if (history.size() == model::kLongestHistory) history.erase(firstToForget(history));
    history.push_back(pastCordonOf(view, endingOf(view, claims, patch)));
  }
  if (!patch.record || !workOf(*patch.record).countsAsFault || patch.record->state == model::NodeState::Overridden)
    return;
  const BoundPolicy* owner = view.policyNamed(patch.record->policy);
  if (owner == nullptr || !owner->spec->quarantine) return;
  if (before == nullptr || ends || (owner->spec->isPlatform() && before->policy != owner->id))
    patch.record->quarantined |=
        failsTooOften(patch.history ? *patch.history : stored.history, *owner->spec, view.now().wall);
}

}  // namespace draino::drain
