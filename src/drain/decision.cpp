#include "decision.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "draino/model/names.hpp"
#include "limits.hpp"
#include "recovery.hpp"

namespace draino::drain {
namespace {

using model::NodeState;

constexpr std::size_t kMostRecordedTriggers = 16;

std::string firedText(const Reading& reading) {
  return fmt::format("{}", fmt::join(reading.fired, "; "));
}

bool underway(NodeState state) {
  return state == NodeState::Draining || state == NodeState::Blocked;
}

/// Back to waiting for a drain, as if none had started.
model::Record rewound(const model::Node& node) {
  model::Record record = inState(node, NodeState::Cordoned);
  record.drainStartedAt.reset();
  record.toleratingPods.clear();
  record.timesBlocked = 0;
  return record;
}

model::Record ownedBy(const TrackedNode& tracked, model::Record record, const Reading& reading) {
  std::erase(record.otherPolicies, reading.rule->id);
  if (record.policy != reading.rule->id) awaitPolicy(tracked, record.policy, record);
  record.policy = reading.rule->id;
  record.longestTrigger = std::max(record.longestTrigger, reading.longest);
  for (const std::string& trigger : reading.fired) {
    const bool fits = record.triggers.size() < kMostRecordedTriggers;
    if (fits && std::ranges::count(record.triggers, trigger) == 0) record.triggers.push_back(trigger);
  }
  return record;
}

model::NodePatch claimPatch(const World& world, const TrackedNode& tracked, const Reading& reading, bool adopted) {
  const model::Node& node = *tracked.node;
  const model::Record record{.ownCordon = adopted || !node.unschedulable,
                             .adopted = adopted,
                             .cordonedAt = world.now.wall,
                             .recentCordons = tracked.cordonsWithinHour(world.now.steady) + 1};
  model::NodePatch patch = recordPatch(node, ownedBy(tracked, record, reading));
  if (!node.unschedulable) {
    patch.unschedulable = true;
    if (reading.legacyConditions != node.legacyConditions) patch.legacyConditions = reading.legacyConditions;
  }
  return patch;
}

Decision decideDryRun(const World& world, const TrackedNode& tracked, const Reading& reading) {
  const Rule& rule = *reading.rule;
  const char* deed = rule.policy->skipDrain ? "cordon" : "cordon and drain";
  Decision decision{&rule, {Why::DryRun, fmt::format("dryRun: would {} for {}", deed, firedText(reading))}};
  if (const Hold hold = cordonHold(world, tracked, rule, decision.waits)) {
    decision.reason.text += "; the cordon would be held: " + hold->text;
    return decision;
  }
  decision.wouldCordon = !tracked.node->unschedulable;
  if (const Hold hold = rule.policy->skipDrain ? Hold() : windowHold(world, rule, decision.alarm)) {
    decision.reason.text += "; the drain would be held: " + hold->text;
  }
  return decision;
}

Decision decideUnowned(const World& world, const TrackedNode& tracked, const Assessment& assessment) {
  const Rule* adopter = adopterOf(tracked);
  Decision decision;
  for (const Reading& reading : assessment.firing) {
    const Hold hold = cordonHold(world, tracked, *reading.rule, decision.waits);
    if (!hold) {
      return {.rule = reading.rule,
              .reason = {Why::Writing, "triggered by " + firedText(reading)},
              .patch = claimPatch(world, tracked, reading, adopter != nullptr),
              .takesSlot = Line::Cordon};
    }
    if (decision.rule != nullptr) continue;
    decision.rule = reading.rule;
    decision.reason = *hold;
  }
  if (decision.rule != nullptr) return decision;
  if (adopter != nullptr) {
    if (const Hold hold = standstill(world, tracked, *adopter)) return {.rule = adopter, .reason = *hold};
    return {.rule = adopter,
            .reason = {Why::Writing, "adopts the cordon that the old draino left"},
            .patch = claimPatch(world, tracked, {.rule = adopter}, true)};
  }
  if (assessment.firingDryRun) return decideDryRun(world, tracked, *assessment.firingDryRun);
  return {.reason = {Why::Healthy, "no trigger fires"}};
}

Decision startDrain(const World& world, const TrackedNode& tracked, const Reading& reading, bool retry) {
  model::Record record = ownedBy(tracked, retry ? *tracked.node->record : rewound(*tracked.node), reading);
  record.state = NodeState::Draining;
  if (!retry) {
    record.drainStartedAt = world.now.wall;
    record.toleratingPods = toleratingPods(world, tracked);
  }
  return {.rule = reading.rule,
          .reason = {Why::Evicting, "draining for " + firedText(reading)},
          .patch = recordPatch(*tracked.node, std::move(record)),
          .takesSlot = Line::Drain};
}

/// Gives the node to the first triggered policy that can start its drain, or else to the first that may hold its
/// cordon. The decision has no rule if there is none.
Decision decideCordoned(const World& world, const TrackedNode& tracked, const Assessment& assessment) {
  const model::Record& record = *tracked.node->record;
  Decision decision;
  for (const Reading& reading : assessment.firing) {
    const Rule& rule = *reading.rule;
    if (transferHold(world, tracked, rule, decision.waits)) continue;
    const bool retry = record.policy == rule.id && record.drainStartedAt;
    const Hold hold = rule.policy->skipDrain ? Reason{Why::CordonOnly, "skipDrain: cordoned for " + firedText(reading)}
                                             : drainHold(world, tracked, rule, retry, decision.waits, decision.alarm);
    if (!hold && record.state == NodeState::Cordoned) {
      Decision start = startDrain(world, tracked, reading, retry);
      // It may yet be held for capacity, until a policy that comes before it is free to start.
      start.alarm = decision.alarm;
      start.waits = std::move(decision.waits);
      return start;
    }
    if (decision.rule != nullptr) continue;
    // An owner whose trigger may be about to fire again, as after a restart, gives way only to a drain.
    if (assessment.ownerPending()) {
      decision.rule = assessment.owner->rule;
      decision.reason = {Why::TriggerPending, assessment.owner->pending};
      continue;
    }
    decision.rule = &rule;
    decision.reason = hold.value_or(Reason{Why::Writing, "passes to another policy"});
    if (record.policy != rule.id) {
      decision.patch = recordPatch(*tracked.node, ownedBy(tracked, rewound(*tracked.node), reading));
      // An empty node needs no second drain, which would use up its new owner's drainBuffer.
      if (record.state == NodeState::Drained) decision.patch->record->state = NodeState::Drained;
    }
  }
  return decision;
}

Decision decideOverridden(const World& world, const TrackedNode& tracked, const Assessment& assessment) {
  const model::Node& node = *tracked.node;
  Decision decision{.rule = assessment.owner ? assessment.owner->rule : nullptr,
                    .reason = {Why::Overridden,
                               "someone uncordoned it; it is left alone until the trigger has "
                               "cleared once, or draino/drain-retry=true is set"}};
  if (tracked.open->clearedSinceOverride && assessment.owner) {
    decision.patch = releasePatch(tracked);
  } else if (node.record->state != NodeState::Overridden) {
    model::Record record = rewound(node);
    record.state = NodeState::Overridden;
    record.ownCordon = false;
    decision.patch = recordPatch(node, std::move(record));
    // Only a request made after the override may end it.
    decision.patch->clearRetryRequest = node.retryRequested;
    if (!node.legacyConditions.empty()) decision.patch->legacyConditions = "";
  } else if (node.retryRequested) {
    decision.patch = releasePatch(tracked);
    decision.patch->clearRetryRequest = true;
  } else if (!assessment.owner && assessment.allClear()) {
    return decideOrphaned(world, tracked);
  }
  return decision;
}

Decision decideOwned(const World& world, const TrackedNode& tracked, const Assessment& assessment,
                     const std::vector<PodPtr>& pods) {
  const model::Record& record = *tracked.node->record;
  const std::optional<Reading>& owner = assessment.owner;
  const bool ownerHolds =
      assessment.ownerFires() || (assessment.ownerPending() && (underway(record.state) || !assessment.firing.empty()));
  const bool drainGoesOn = ownerHolds && record.state != NodeState::Cordoned;
  if (drainGoesOn && !(owner->rule->policy->skipDrain && underway(record.state))) {
    return decideDrain(world, tracked, *owner, pods);
  }
  Decision decision = decideCordoned(world, tracked, assessment);
  if (decision.rule != nullptr) return decision;
  Decision release = decideRelease(world, tracked, assessment);
  release.waits = std::move(decision.waits);
  return release;
}

/// cluster-autoscaler lifts any cordon when it gives up on a node. If that cannot be undone at once, the node is
/// released, to wait its turn like any other.
Decision decideCordonLost(const World& world, const TrackedNode& tracked, const Assessment& assessment) {
  const model::Node& node = *tracked.node;
  Decision decision{.rule = assessment.owner ? assessment.owner->rule : nullptr,
                    .reason = {Why::Writing, "cluster-autoscaler lifted the cordon as it gave up on the node"},
                    .patch = releasePatch(tracked)};
  if (decision.rule == nullptr || handsOff(world, node)) return decision;
  const bool needed =
      assessment.ownerFires() || (node.record->ownCordon && !decideRelease(world, tracked, assessment).patch);
  if (SlotWaits unused; !needed || cordonHold(world, tracked, *decision.rule, unused)) return decision;
  decision.patch = recordPatch(node, underway(node.record->state) ? rewound(node) : *node.record);
  decision.patch->record->ownCordon = true;
  decision.patch->unschedulable = true;
  decision.takesSlot = Line::Cordon;
  return decision;
}

Decision decideStep(const World& world, const TrackedNode& tracked, const Assessment& assessment,
                    const std::vector<PodPtr>& pods) {
  const model::Node& node = *tracked.node;
  const model::Record* record = world.ownRecord(node);
  const Hold off = handsOff(world, node);
  if (record == nullptr) {
    if (!off) return decideUnowned(world, tracked, assessment);
    return {.rule = assessment.firing.empty() ? nullptr : assessment.firing.front().rule, .reason = *off};
  }
  if (world.settings.defaults.dryRun) return {.reason = {Why::DryRun, "--dry-run: the node is left as it is"}};
  const bool overridden = record->state == NodeState::Overridden;
  // Even on a node that is ignored, the record must stop claiming a cordon or a drain that is over.
  if (overridden ? !off : tracked.open->sawUncordon) return decideOverridden(world, tracked, assessment);
  if (tracked.open->uncordonedByAutoscaler) return decideCordonLost(world, tracked, assessment);

  Decision decision = off ? Decision{.rule = assessment.owner ? assessment.owner->rule : nullptr, .reason = *off}
                          : decideOwned(world, tracked, assessment, pods);
  if (decision.patch) return decision;
  const bool mayDrain = !off && assessment.owner && assessment.owner->signal != Signal::Clear &&
                        !assessment.owner->rule->policy->skipDrain;
  if (underway(record->state) && !mayDrain) decision.patch = recordPatch(node, rewound(node));
  return decision;
}

/// Brings the record up to date with what has fired since, and puts back a state label that someone has changed.
std::optional<model::NodePatch> amendment(const World& world, const TrackedNode& tracked,
                                          const Assessment& assessment) {
  const model::Node& node = *tracked.node;
  const model::Record* record = world.ownRecord(node);
  if (world.settings.defaults.dryRun || handsOff(world, node)) return std::nullopt;
  if (record == nullptr) return hasStrayLabel(tracked) ? std::optional(recordPatch(node, std::nullopt)) : std::nullopt;
  model::Record amended = *record;
  if (record->state != NodeState::Overridden) {
    const bool longer = assessment.ownerFires() && record->longestTrigger < assessment.owner->longest;
    amended = awaitingOthers(tracked, assessment, longer ? ownedBy(tracked, *record, *assessment.owner) : *record);
  }
  if (amended == *record && node.labels.has(model::names::kState, model::toString(record->state))) return std::nullopt;
  return recordPatch(node, std::move(amended));
}

}  // namespace

model::NodePatch recordPatch(const model::Node& node, std::optional<model::Record> record) {
  return {.node = node.name, .resourceVersion = node.resourceVersion, .record = std::move(record)};
}

model::Record inState(const model::Node& node, NodeState state) {
  model::Record record = *node.record;
  record.state = state;
  record.blockedAt.reset();
  return record;
}

bool hasStrayLabel(const TrackedNode& tracked) {
  return !tracked.node->record && tracked.node->labels.has(model::names::kState) &&
         std::ranges::any_of(tracked.rules, &Rule::acts);
}

Decision decide(const World& world, const TrackedNode& tracked, const Assessment& assessment) {
  return decide(world, tracked, assessment, world.pods.on(tracked.name()));
}

Decision decide(const World& world, const TrackedNode& tracked, const Assessment& assessment,
                const std::vector<PodPtr>& pods) {
  Decision decision = decideStep(world, tracked, assessment, pods);
  if (decision.patch && decision.patch->record) {
    decision.patch->record = awaitingOthers(tracked, assessment, std::move(*decision.patch->record));
  } else if (!decision.patch) {
    decision.patch = amendment(world, tracked, assessment);
    if (decision.patch) decision.evictions.clear();
  }
  if (decision.patch && decision.patch->record) world.settings.sign(*decision.patch->record);
  return decision;
}

}  // namespace draino::drain
