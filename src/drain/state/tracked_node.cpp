#include "state/tracked_node.hpp"

#include <algorithm>
#include <chrono>
#include <tuple>

#include "draino/model/control_plane.hpp"
#include "draino/model/names.hpp"

namespace draino::drain {
namespace {

constexpr model::Duration kFlapWindow = std::chrono::hours(1);
constexpr int kMostRememberedCordons = 32;

bool sameCondition(const model::Condition& a, const model::Condition& b) {
  return a.type == b.type && a.status == b.status && a.lastTransition == b.lastTransition;
}

bool sameForDecisions(const model::Node& a, const model::Node& b) {
  const auto facts = [](const model::Node& node) {
    return std::tie(node.labels, node.unschedulable, node.taints, node.ignored, node.retryRequested, node.record,
                    node.recordError, node.legacyConditions, node.info, node.maintenance, node.deleting);
  };
  return facts(a) == facts(b) && std::ranges::equal(a.conditions, b.conditions, sameCondition);
}

/// Live, both timestamps come from the node's clock, so its error cancels out.
model::Moment startOf(const model::Condition& condition, bool live, model::Moment now) {
  if (!condition.lastTransition) return now;
  if (!live) return now.recall(*condition.lastTransition);
  if (!condition.lastHeartbeat) return now;
  return now + std::min(*condition.lastTransition - *condition.lastHeartbeat, model::Duration::zero());
}

std::vector<model::Moment> conditionStarts(const TrackedNode& tracked, const model::Node& fresh, bool live,
                                           model::Moment now) {
  static const std::vector<model::Condition> none;
  const auto& known = tracked.node ? tracked.node->conditions : none;
  std::vector<model::Moment> starts;
  starts.reserve(fresh.conditions.size());
  for (const model::Condition& condition : fresh.conditions) {
    const auto same = std::ranges::find_if(known, [&](const auto& old) { return sameCondition(old, condition); });
    starts.push_back(same == known.end() ? startOf(condition, live, now)
                                         : tracked.conditionsSince[static_cast<std::size_t>(same - known.begin())]);
  }
  return starts;
}

void noteRecord(TrackedNode& tracked, const model::Record& record, model::Moment now) {
  if (!tracked.node) {
    tracked.stateSince = now.recall(record.blockedAt.value_or(now.wall));
    const auto cordons = static_cast<std::size_t>(std::clamp(record.recentCordons, 0, kMostRememberedCordons));
    if (record.excludedAt) tracked.excludedSince = now.recall(*record.excludedAt);
    if (record.repair) tracked.actionSince = now.recall(record.repair->startedAt);
    if (record.ownCordon && !record.planned)
      tracked.recentCordons.assign(cordons, now.recall(record.cordonedAt).steady);
    return;
  }
  const auto& before = tracked.node->record;
  if (!before || before->state != record.state || before->blockedAt != record.blockedAt) tracked.stateSince = now;
  if (record.repair && (!before || !before->repair || before->repair->startedAt != record.repair->startedAt)) {
    tracked.actionSince = now;
  }
  if (!before || before->excludedAt != record.excludedAt) tracked.excludedSince = now;
  if (!before && record.ownCordon && !record.planned) {
    std::erase_if(tracked.recentCordons, [&](model::Instant at) { return at + kFlapWindow <= now.steady; });
    tracked.recentCordons.push_back(now.steady);
  }
}

/// For a node whose past was not seen. A kubelet registers its node with Ready=False, dated just before.
bool unreadySinceRegistration(const model::Node& node) {
  const model::Condition* ready = node.condition("Ready");
  if (ready == nullptr) return true;
  const model::WallTime since = ready->lastTransition.value_or(node.createdAt);
  return ready->status == model::ConditionStatus::False && since <= node.createdAt &&
         since >= node.createdAt - std::chrono::minutes(1);
}

}  // namespace

bool autoscalerGaveUp(const model::Node& before, const model::Node& after) {
  const auto tainted = [](const model::Node& node) {
    return std::ranges::count(node.taints, model::names::kClusterAutoscalerTaint, &model::Taint::key) > 0;
  };
  return before.unschedulable && tainted(before) && !after.unschedulable && !tainted(after);
}

bool sameVersion(const model::Node& a, const model::Node& b) {
  return a.uid == b.uid && a.resourceVersion == b.resourceVersion && sameForDecisions(a, b) &&
         a.allocatable == b.allocatable && a.declaredFeatures == b.declaredFeatures &&
         a.drainConditions == b.drainConditions;
}

std::string TrackedNode::zone() const {
  const std::string* zone = node->labels.find(model::names::kZone);
  return zone == nullptr ? std::string() : *zone;
}

bool TrackedNode::isControlPlane() const {
  return model::isControlPlane(node->labels);
}

bool TrackedNode::observe(std::shared_ptr<const model::Node> fresh, bool live, bool listed, model::Moment now) {
  if (!node) joinedAt = live ? now.steady : now.recall(fresh->createdAt).steady;
  hasBeenReady |= fresh->ready() || (!node && listed && !unreadySinceRegistration(*fresh));
  const bool changed = !node || !sameForDecisions(*node, *fresh);
  if (changed) {
    conditionsSince = conditionStarts(*this, *fresh, live, now);
    if (fresh->record) noteRecord(*this, *fresh->record, now);
  }
  legacyCordonLifted = !fresh->legacyConditions.empty() && (legacyCordonLifted || !fresh->unschedulable);
  node = std::move(fresh);
  return changed;
}

int TrackedNode::cordonsWithinHour(model::Instant now) const {
  return static_cast<int>(
      std::ranges::count_if(recentCordons, [&](model::Instant at) { return at + kFlapWindow > now; }));
}

}  // namespace draino::drain
