#include "pods/preparations/waits.hpp"

#include <algorithm>

#include "pods/availability.hpp"
#include "pods/preparations/surge.hpp"

namespace draino::drain::preparations {
namespace {

/// A fault is served at once, and a node whose action has begun has nothing left to wait for.
bool mayWait(const NodeView& view, const PodVerdict& verdict) {
  const model::Record* record = view.record();
  return verdict.planned && record != nullptr && record->planned && !record->repair && !view.drainsForFault();
}

}  // namespace

std::optional<model::WallTime> deadlineToFinish(const NodeView& view, const PodVerdict& verdict) {
  if (!verdict.mayFinish() || verdict.pod->deleteBy || !mayWait(view, verdict)) return std::nullopt;
  const model::WallTime end =
      std::chrono::ceil<std::chrono::seconds>(view.record()->cordonedAt + verdict.planned->timeToFinish);
  const model::WallTime deadline = std::min(end, verdict.planned->evictBy.value_or(end));
  return view.passed(deadline) ? std::nullopt : std::optional(deadline);
}

std::optional<Pending> finish(const NodeView& view, const PodVerdict& verdict) {
  const std::optional<model::WallTime> deadline = deadlineToFinish(view, verdict);
  if (!deadline) return std::nullopt;
  return Pending{.reason = "it may run until " + model::formatTimestamp(*deadline), .wait = Wait::Job};
}

std::optional<Pending> last(const NodeView& /*view*/, const PodVerdict& verdict) {
  if (!verdict.planned || !verdict.planned->goesLast) return std::nullopt;
  return Pending{.reason = "it has nowhere to go, so it stays until the node's other pods have gone",
                 .wait = Wait::OtherPods};
}

bool goesWithGang(const NodeView& view, const PodVerdict& verdict) {
  return verdict.isInGang() && mayWait(view, verdict) && kindOf(*view.record()) == ClaimKind::Planned;
}

std::optional<Pending> gang(const NodeView& view, const PodVerdict& verdict) {
  if (!goesWithGang(view, verdict)) return std::nullopt;
  const GangPlanPtr plan = view.gangPlan(view.record()->policy);
  if (plan && plan->leaving.contains(verdict.planned->gang) && !view.record()->gangTurn.empty()) return std::nullopt;
  return Pending{.reason = "it goes together with the rest of its gang", .wait = Wait::Gang};
}

std::set<model::Uid> podsWithNowhereToGo(const NodeView& view) {
  std::set<model::Uid> uids;
  if (!view.hasProgress() || !view.progress().placement) return uids;
  for (const capacity::PodPlacement& placed : view.progress().placement->pods) {
    if (placed.verdict != capacity::Verdict::Yes) uids.insert(placed.pod->uid);
  }
  return uids;
}

bool skipsSurgeForGang(const NodeView& view, const PodVerdict& verdict) {
  const model::Pod& pod = *verdict.pod;
  if (view.record() == nullptr || view.record()->gangTurn.empty() || !view.settings().allowPodPatch) return false;
  if (verdict.workload.surge || model::isDetached(pod) || !podsWithNowhereToGo(view).contains(pod.uid)) return false;
  return availabilityOf(view, verdict).wanted > 1 && !view.pdbCheck(pod).closed;
}

void markPodsThatGoLast(const NodeView& view, std::vector<PodVerdict>& verdicts) {
  const auto waits = [&](const PodVerdict& each) {
    return deadlineToFinish(view, each) || (goesWithGang(view, each) && !each.pod->deleteBy);
  };
  if (std::ranges::none_of(verdicts, waits)) return;
  const std::set<model::Uid> stranded = podsWithNowhereToGo(view);
  for (PodVerdict& verdict : verdicts) {
    // A surge harms nobody, and one that never lands must fail while the gang still runs.
    verdict.planned->goesLast = stranded.contains(verdict.pod->uid) && !waits(verdict) && !willSurge(view, verdict);
  }
}

}  // namespace draino::drain::preparations
