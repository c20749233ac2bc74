#include "pods/under_action.hpp"

#include <algorithm>

#include "pods/remaining_pods.hpp"

namespace draino::drain {
namespace {

bool isInGracePeriod(const NodeView& view, const model::Pod& pod) {
  // Nothing runs, as far as anyone can tell, on a node that has stopped reporting.
  const model::Condition* ready = view.node().condition("Ready");
  if (!pod.deleteBy || (ready != nullptr && ready->status == model::ConditionStatus::Unknown)) return false;
  return !view.passed(endOfGracePeriod(view, pod));
}

}  // namespace

std::optional<PodReport> harmedByAction(const NodeView& view, const BoundPolicy& owner, const PodPtr& pod) {
  if (pod->finished() || pod->shape->mirror) return std::nullopt;
  const PodVerdict verdict = judgePod(view, owner, pod, Purpose::Drain);
  PodReport report = verdict.report();
  if (isProtectedInPlace(verdict)) report.obstacle = {Obstacle::Kind::Protected};
  if (isProtectedInPlace(verdict) || (verdict.occupies && verdict.action != PodAction::Evict)) return report;

  if (verdict.occupies && !pod->deleteBy) {
    report.reason = "not evicted yet";
  } else if (isInGracePeriod(view, *pod) ||
             (verdict.occupies && (view.node().ready() || willBeForced(view, *owner.spec, *pod)))) {
    report.reason = "still terminating";
  } else {
    return std::nullopt;
  }
  return report;
}

}  // namespace draino::drain
