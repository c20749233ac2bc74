#include "phases/history.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "draino/model/text.hpp"
#include "types/pod_kinds.hpp"

namespace draino::drain {
namespace {

constexpr std::size_t kMostDonePerNamespace = 16;
constexpr std::size_t kMostDone = 200;

std::string_view endingOf(const NodeView& view, const Claims& claims, const model::NodePatch& patch) {
  namespace endings = model::endings;
  if (view.record()->isAt(model::stages::kSucceeded)) return endings::kRepaired;
  if (view.progress().sawUncordon || view.progress().uncordonedByAutoscaler) return endings::kOverridden;
  if (view.node().maintenance.releaseRequested) return endings::kReleased;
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
                         .request = record.request};
  if (record.quarantined) past.step = model::kQuarantined;
  if (record.isAt(model::stages::kFailed)) past.step = model::kFailed;
  if (record.repair) past.actions = record.repair->actions;
  return past;
}

/// Forgets the oldest entry of those that `concerns` picks, if there are too many of them.
template <class Concerns>
void keepAtMost(model::DoneWork& done, std::size_t most, Concerns concerns) {
  auto oldest = done.end();
  std::size_t count = 0;
  for (auto each = done.begin(); each != done.end(); ++each) {
    if (!concerns(each->first)) continue;
    ++count;
    if (oldest == done.end() || each->second < oldest->second) oldest = each;
  }
  if (count > most) done.erase(oldest);
}

void markDone(const NodeView& view, model::NodePatch& patch) {
  // Writing over what cannot be read would give the node another turn in every other roll.
  if (view.record()->work.empty() || !view.node().maintenance.doneError.empty()) return;
  model::DoneWork& done = patch.done.emplace(view.node().maintenance.done);
  for (const std::string& key : view.record()->work) {
    done[key] = view.now().wall;
    keepAtMost(done, kMostDonePerNamespace, [&](const std::string& other) { return tenantOf(other) == tenantOf(key); });
    keepAtMost(done, kMostDone, [](const std::string& other) { return !tenantOf(other).empty(); });
  }
}

/// The faults before a quarantine have been looked into, and count no more.
bool failsTooOften(const model::History& history, const policy::Quarantine& quarantine, model::WallTime now) {
  std::size_t faults = 1;
  for (auto past = history.rbegin(); past != history.rend() && past->step != model::kQuarantined; ++past) {
    if (!past->planned && past->cordonedAt + quarantine.within > now) ++faults;
  }
  return faults >= quarantine.after;
}

}  // namespace

bool endsCordon(const NodeView& view, const model::NodePatch& patch) {
  if (view.record() == nullptr || view.state() == model::NodeState::Overridden) return false;
  return !patch.record || patch.record->state == model::NodeState::Overridden ||
         patch.record->cordonedAt != view.record()->cordonedAt;
}

void remember(const NodeView& view, const Claims& claims, model::NodePatch& patch) {
  using namespace model::stages;
  const model::Record* before = view.record();
  const model::Maintenance& stored = view.node().maintenance;
  const bool ends = endsCordon(view, patch);
  if (ends) {
    const std::string_view ending = endingOf(view, claims, patch);
    model::History& history = patch.history.emplace(stored.history);
    if (history.size() == model::kLongestHistory) history.erase(history.begin());
    history.push_back(pastCordonOf(view, ending));
    const bool byHand = view.progress().sawUncordon ? hasHadItsTurn(*before) : stored.releaseRequested;
    if (byHand && !before->isAt(kSucceeded)) markDone(view, patch);
  } else if (before != nullptr && before->awaitsRepair() && patch.record && patch.record->isAt(kSucceeded)) {
    markDone(view, patch);
  }
  if (!patch.record || !workOf(*patch.record).countsAsFault || patch.record->state == model::NodeState::Overridden)
    return;
  const BoundPolicy* owner = view.policyNamed(patch.record->policy);
  if ((before == nullptr || ends) && owner != nullptr && owner->spec->quarantine) {
    patch.record->quarantined =
        failsTooOften(patch.history ? *patch.history : stored.history, *owner->spec->quarantine, view.now().wall);
  }
}

}  // namespace draino::drain
