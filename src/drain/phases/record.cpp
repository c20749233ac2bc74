#include "phases/record.hpp"

#include <algorithm>
#include <functional>
#include <stdexcept>

#include "pods/pod_kinds.hpp"

namespace draino::drain {
namespace {

constexpr std::size_t kMostRecordedTriggers = 16;
constexpr std::size_t kMostOtherPolicies = 64;
// More than a kubelet runs, and few enough that pods which were merely bound cannot make the record too large to write.
constexpr std::size_t kMostToleratingPods = 1000;

/// Makes the policy's uncordonAfter count for the node, whoever owns it from now on.
void awaitPolicy(const NodeView& view, const std::string& id, model::Record& record) {
  std::vector<std::string>& others = record.otherPolicies;
  if (std::ranges::count(others, id) > 0) return;
  const auto covers = [&](const std::string& other) {
    return std::ranges::count(view.policies(), other, &BoundPolicy::id) > 0;
  };
  if (others.size() >= kMostOtherPolicies) std::erase_if(others, std::not_fn(covers));
  // No tenant can crowd the platform out.
  if (covers(id) && (others.size() < kMostOtherPolicies || tenantOf(id).empty())) others.push_back(id);
}

}  // namespace

model::NodePatch patchInPlace(const NodeView& view) {
  return {.node = view.node().name, .resourceVersion = view.node().resourceVersion, .record = view.node().record};
}

model::NodePatch patchFor(const NodeView& view, Event event) {
  const auto row = std::ranges::find_if(
      kTransitions, [&](const Transition& each) { return each.event == event && each.leaves(view.state()); });
  if (row == kTransitions.end()) throw std::logic_error("kTransitions has no row for this event in this state");
  model::NodePatch patch = patchInPlace(view);
  if (!row->to) {
    patch.record.reset();
    return patch;
  }
  model::Record& record = patch.record ? *patch.record : patch.record.emplace();
  record.state = *row->to;
  record.step = row->step;
  record.blockedAt.reset();
  if (row->forgetsDrain) {
    record.drainStartedAt.reset();
    record.toleratingPods.clear();
    record.askedAt.clear();
    record.timesBlocked = 0;
  }
  return patch;
}

model::NodePatch claimPatch(const NodeView& view, const TriggerResult& fired, bool adopted) {
  const model::Node& node = view.node();
  const bool drains = fired.planned && !fired.policy->spec->skipDrain;
  model::NodePatch patch = patchFor(view, drains ? Event::PlannedDrainStarts : Event::Triggered);
  model::Record& record = *patch.record;
  record.ownCordon = adopted || !node.unschedulable;
  record.adopted = adopted;
  record.cordonedAt = view.now().wall;
  record.recentCordons = view.tracked().cordonsWithinHour(view.now().steady) + 1;
  giveTo(view, fired, record);
  if (drains) noteDrainStart(view, record);
  // It is not about this cordon.
  if (node.maintenance.releaseRequested) patch.releaseRequested = false;
  if (!node.unschedulable) {
    patch.unschedulable = true;
    if (fired.legacyConditions != node.legacyConditions) patch.legacyConditions = fired.legacyConditions;
  }
  return patch;
}

model::NodePatch releasePatch(const NodeView& view) {
  model::NodePatch patch = patchFor(view, Event::Released);
  if (view.record()->ownCordon && view.node().unschedulable && !view.progress().sawUncordon)
    patch.unschedulable = false;
  if (!view.node().legacyConditions.empty()) patch.legacyConditions = "";
  return patch;
}

bool isCordonedFor(const model::Record& record, const TriggerResult& fired) {
  return record.policy == fired.policy->id && record.planned == fired.planned;
}

void beginNewCordon(const NodeView& view, model::Record& record) {
  // The time tells one cordon from the next.
  const model::WallTime cordonedAt = view.now().wall + model::Duration(view.now().wall == record.cordonedAt ? 1 : 0);
  record = {.state = record.state,
            .ownCordon = record.ownCordon,
            .cordonedAt = cordonedAt,
            .excludedFromLoadBalancers = record.excludedFromLoadBalancers};
}

void noteDrainStart(const NodeView& view, model::Record& record) {
  record.drainStartedAt = view.now().wall;
  int occupying = 0;
  for (const PodPtr& pod : view.pods()) {
    occupying += occupiesNode(*pod) ? 1 : 0;
    const bool tolerates = toleratesCordon(*pod) && !pod->finished() && !pod->shape->mirror;
    if (tolerates && record.toleratingPods.size() < kMostToleratingPods) record.toleratingPods.push_back(pod->uid);
  }
  record.podsAtStart = std::max(record.podsAtStart, occupying);
}

void giveTo(const NodeView& view, const TriggerResult& fired, model::Record& record) {
  const bool begins = record.policy.empty() || ((record.planned || fired.planned) && !isCordonedFor(record, fired));
  if (begins && !record.policy.empty()) beginNewCordon(view, record);
  if (begins) {
    record.planned = fired.planned;
    record.work = fired.work;
    if (model::isRequestPolicy(fired.policy->id)) record.request = view.node().maintenance.request.value_or({}).id;
  }
  std::erase(record.otherPolicies, fired.policy->id);
  if (record.policy != fired.policy->id) awaitPolicy(view, record.policy, record);
  record.policy = fired.policy->id;
  record.longestTrigger = std::max(record.longestTrigger, fired.longest);
  if (fired.kept) return;
  for (const std::string& trigger : fired.fired) {
    const bool fits = record.triggers.size() < kMostRecordedTriggers;
    if (fits && std::ranges::count(record.triggers, trigger) == 0) record.triggers.push_back(trigger);
  }
}

void awaitOthers(const NodeView& view, const Triggers& triggers, model::Record& record) {
  if (record.planned) return;
  for (const TriggerResult& other : triggers.firing) {
    const policy::UncordonAfter& after = other.policy->spec->uncordonAfter;
    const bool waits = after.never || after.wait.value_or(other.longest) > model::Duration::zero();
    if (!waits || other.policy->id == record.policy) continue;
    awaitPolicy(view, other.policy->id, record);
    if (!after.never && !after.wait) record.longestTrigger = std::max(record.longestTrigger, other.longest);
  }
}

}  // namespace draino::drain
