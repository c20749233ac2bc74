#include "phases/patches.hpp"

#include <algorithm>
#include <functional>

#include "claims/provider_notice.hpp"
#include "claims/triggers/legacy_cordon.hpp"
#include "types/pod_kinds.hpp"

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

void forgetDrain(model::Record& record) {
  record.drainStartedAt.reset();
  record.toleratingPods.clear();
  record.askedAt.clear();
  record.timesBlocked = 0;
  record.takenOnRetry = false;
}

/// The time tells one cordon of the node from the others.
model::WallTime timeOfNewCordon(const NodeView& view) {
  model::WallTime time = view.now().wall;
  const model::Rare<model::Record>& record = view.node().record;
  while ((record && record->cordonedAt == time) ||
         std::ranges::count(view.node().maintenance.turns, time, &model::TurnRecord::startedAt) > 0)
    time += model::Duration(1);
  return time;
}

/// Has the record start afresh, with no uncordon in between. It then has no owner.
void beginNewCordon(const NodeView& view, model::Record& record) {
  // Only a release ends a quarantine.
  std::string quarantinedFor = record.quarantined ? record.policy : record.quarantinedFor;
  if (view.node().maintenance.releaseRequested) quarantinedFor.clear();
  record = {.state = record.state,
            .ownCordon = record.ownCordon,
            .cordonedAt = timeOfNewCordon(view),
            .quarantinedFor = std::move(quarantinedFor),
            .excludedFromLoadBalancers = record.excludedFromLoadBalancers,
            .excludedAt = record.excludedAt};
}

/// Whether the claim goes on with the record's cordon. The platform's repair, quarantine and count of faults never
/// depend on what a tenant has done in one.
bool inheritsCordon(const Claim& claim, const model::Record& record) {
  if (record.policy.empty() || claim.owns(record)) return !record.policy.empty();
  if (!claim.work().sharesCordon || !workOf(record).sharesCordon) return false;
  return !claim.isAdmins() ||
         !(record.repair || record.quarantined || (record.platformFault && claim.settings().quarantine));
}

}  // namespace

model::NodePatch patchInPlace(const NodeView& view) {
  return {.node = view.node().name, .resourceVersion = view.node().resourceVersion, .record = view.node().record};
}

model::NodePatch patchTo(const NodeView& view, model::NodeState state) {
  model::NodePatch patch = patchInPlace(view);
  patch.record->state = state;
  patch.record->blockedAt.reset();
  patch.record->awaitsJobs = false;
  return patch;
}

model::NodePatch stopPatch(const NodeView& view, model::NodeState state) {
  model::NodePatch patch = patchTo(view, state);
  forgetDrain(*patch.record);
  return patch;
}

model::NodePatch takePatch(const NodeView& view, const Claim& claim) {
  const model::Node& node = view.node();
  model::NodePatch patch = patchInPlace(view);
  model::Record& record = patch.record.emplace();
  record.adopted = triggers::adopterOf(view) != nullptr && claim.work().sharesCordon;
  record.ownCordon = record.adopted || !node.unschedulable;
  record.cordonedAt = timeOfNewCordon(view);
  record.recentCordons = view.tracked().cordonsWithinHour(view.now().steady) + 1;
  giveTo(view, claim, record);
  // It is not about this cordon.
  if (node.maintenance.releaseRequested) patch.releaseRequested = false;
  if (!node.unschedulable) {
    patch.unschedulable = true;
    if (claim.legacyConditions != node.legacyConditions) patch.legacyConditions = claim.legacyConditions;
  }
  if (claim.work().urgent || claim.settings().skipDrain) return patch;
  return drainPatch(view, claim, std::move(patch));
}

model::NodePatch transferPatch(const NodeView& view, const Claim& claim, bool anew) {
  using enum model::NodeState;
  // An empty node needs no second drain, which would use up its new owner's drainBuffer.
  model::NodePatch patch = stopPatch(view, view.state() == Drained ? Drained : Cordoned);
  if (anew) beginNewCordon(view, *patch.record);
  giveTo(view, claim, *patch.record);
  return patch;
}

model::NodePatch drainPatch(const NodeView& view, const Claim& claim, model::NodePatch patch) {
  model::Record& record = *patch.record;
  if (!claim.owns(record) || !record.drainStartedAt) forgetDrain(record);
  giveTo(view, claim, record);
  record.state = model::NodeState::Draining;
  record.blockedAt.reset();
  record.awaitsJobs = false;
  if (claim.turn.gangs) {
    // It takes a slot only if it has other pods to move.
    record.state = model::NodeState::AwaitingOwners;
    record.gangTurn = claim.turn.gangs->id;
    patch.clearRetryRequest = view.node().retryRequested;
    record.takenOnRetry |= patch.clearRetryRequest;
  }
  if (!record.drainStartedAt) record.drainStartedAt = view.now().wall;
  return patch;
}

model::NodePatch releasePatch(const NodeView& view) {
  model::NodePatch patch = patchInPlace(view);
  patch.record.reset();
  if (view.record()->ownCordon && view.node().unschedulable && !view.progress().sawUncordon)
    patch.unschedulable = false;
  if (!view.node().legacyConditions.empty()) patch.legacyConditions = "";
  return patch;
}

void notePodsAtStart(const NodeView& view, model::Record& record) {
  int occupying = 0;
  for (const PodPtr& pod : view.pods()) {
    occupying += occupiesNode(*pod) ? 1 : 0;
    const bool tolerates = toleratesCordon(*pod) && !pod->finished() && !pod->shape->mirror;
    if (tolerates && record.toleratingPods.size() < kMostToleratingPods) record.toleratingPods.push_back(pod->uid);
  }
  record.podsAtStart = std::max(record.podsAtStart, occupying);
}

void giveTo(const NodeView& view, const Claim& claim, model::Record& record) {
  if (!inheritsCordon(claim, record)) {
    if (!record.policy.empty()) beginNewCordon(view, record);
    record.planned = claim.kind != ClaimKind::Fault;
    record.work = claim.doneKeys;
    if (claim.kind == ClaimKind::Request) record.request = view.node().maintenance.request.value_or({}).id;
  }
  if (claim.kind == ClaimKind::Notice) recordNotice(view, record);
  std::erase(record.otherPolicies, claim.policy->id);
  if (record.policy != claim.policy->id) awaitPolicy(view, record.policy, record);
  if (record.policy != claim.policy->id && record.policy == "platform") record.platformFault = true;
  record.policy = claim.policy->id;
  if (record.quarantinedFor == record.policy && !record.planned) {
    record.quarantined = true;
    record.quarantinedFor.clear();
  }
  record.longestTrigger = std::max(record.longestTrigger, claim.longest);
  if (claim.kept) return;
  for (const std::string& trigger : claim.fired) {
    const bool fits = record.triggers.size() < kMostRecordedTriggers;
    if (fits && std::ranges::count(record.triggers, trigger) == 0) record.triggers.push_back(trigger);
  }
}

void awaitOthers(const NodeView& view, const Claims& claims, model::Record& record) {
  if (!workOf(record).sharesCordon) return;
  for (const Claim& other : claims.faults) {
    // With a quarantine, the platform takes the node over, and counts the fault then.
    record.platformFault |= other.isAdmins() && !other.owns(record) && !other.settings().quarantine;
    const policy::UncordonAfter& after = other.policy->spec->uncordonAfter;
    const bool waits = after.never || after.wait.value_or(other.longest) > model::Duration::zero();
    if (!waits || other.policy->id == record.policy) continue;
    awaitPolicy(view, other.policy->id, record);
    if (!after.never && !after.wait) record.longestTrigger = std::max(record.longestTrigger, other.longest);
  }
}

}  // namespace draino::drain
