#include "decision.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>

#include "limits.hpp"

namespace draino::drain {
namespace {

using model::NodeState;

constexpr int kCordonsUntilDamping = 3;
constexpr model::Duration kLongestDamping = std::chrono::hours(24);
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

model::Record ownedBy(model::Record record, const Reading& reading) {
  record.policy = reading.rule->id;
  record.longestTrigger = std::max(record.longestTrigger, reading.longest);
  for (const std::string& trigger : reading.fired) {
    const bool fits = record.triggers.size() < kMostRecordedTriggers;
    if (fits && std::ranges::count(record.triggers, trigger) == 0) record.triggers.push_back(trigger);
  }
  return record;
}

/// Removes all that the service has put on the node.
model::NodePatch releasePatch(const TrackedNode& tracked) {
  const model::Node& node = *tracked.node;
  model::NodePatch patch = recordPatch(node, std::nullopt);
  if (node.record->ownCordon && node.unschedulable && !tracked.open->sawUncordon) patch.unschedulable = false;
  if (!node.legacyConditions.empty()) patch.legacyConditions = "";
  return patch;
}

model::NodePatch claimPatch(const World& world, const TrackedNode& tracked, const Reading& reading, bool adopted) {
  const model::Node& node = *tracked.node;
  const model::Record record{.installation = world.settings.installation,
                             .ownCordon = adopted || !node.unschedulable,
                             .adopted = adopted,
                             .cordonedAt = world.now.wall,
                             .recentCordons = tracked.cordonsWithinHour(world.now.steady) + 1};
  model::NodePatch patch = recordPatch(node, ownedBy(record, reading));
  if (!node.unschedulable) {
    patch.unschedulable = true;
    if (reading.legacyConditions != node.legacyConditions) patch.legacyConditions = reading.legacyConditions;
  }
  return patch;
}

Decision decideUnowned(const World& world, const TrackedNode& tracked, const Assessment& assessment) {
  const Rule* adopter = adopterOf(tracked);
  Decision decision;
  for (const Reading& reading : assessment.firing) {
    const Hold hold = cordonHold(world, tracked, *reading.rule);
    if (!hold) {
      return {.rule = reading.rule,
              .reason = {Why::Writing, "triggered by " + firedText(reading)},
              .patch = claimPatch(world, tracked, reading, adopter != nullptr),
              .line = Line::Cordon,
              .takesSlot = true};
    }
    if (decision.rule == nullptr) decision = {.rule = reading.rule, .reason = *hold, .line = Line::Cordon};
  }
  if (decision.rule != nullptr) return decision;
  if (adopter != nullptr) {
    if (const Hold hold = standstill(world, tracked, *adopter)) return {.rule = adopter, .reason = *hold};
    return {.rule = adopter,
            .reason = {Why::Writing, "adopts the cordon that the old draino left"},
            .patch = claimPatch(world, tracked, {.rule = adopter}, true)};
  }
  if (const auto& dryRun = assessment.firingDryRun) {
    const char* deed = dryRun->rule->policy->skipDrain ? "cordon" : "cordon and drain";
    return {.rule = dryRun->rule,
            .reason = {Why::DryRun, fmt::format("dryRun: would {} for {}", deed, firedText(*dryRun))}};
  }
  return {.reason = {Why::Healthy, "no trigger fires"}};
}

Decision startDrain(const World& world, const TrackedNode& tracked, const Reading& reading, bool retry) {
  model::Record record = ownedBy(retry ? *tracked.node->record : rewound(*tracked.node), reading);
  record.state = NodeState::Draining;
  if (!retry) {
    record.drainStartedAt = world.now.wall;
    record.toleratingPods = toleratingPods(world, tracked);
  }
  return {.rule = reading.rule,
          .reason = {Why::Evicting, "draining for " + firedText(reading)},
          .patch = recordPatch(*tracked.node, std::move(record)),
          .line = Line::Drain,
          .takesSlot = true};
}

/// Gives the node to the first triggered policy that can start its drain, or else to the first that may hold its
/// cordon. The decision has no rule if there is none.
Decision decideCordoned(const World& world, const TrackedNode& tracked, const Assessment& assessment) {
  const model::Record& record = *tracked.node->record;
  Decision decision{.line = Line::Drain};
  for (const Reading& reading : assessment.firing) {
    const Rule& rule = *reading.rule;
    if (transferHold(world, tracked, rule)) continue;
    const bool retry = record.policy == rule.id && record.drainStartedAt;
    const Hold hold = rule.policy->skipDrain ? Reason{Why::CordonOnly, "skipDrain: cordoned for " + firedText(reading)}
                                             : drainHold(world, tracked, rule, retry, decision.alarm);
    if (!hold && record.state == NodeState::Cordoned) {
      Decision start = startDrain(world, tracked, reading, retry);
      // It may yet be held for capacity, until a policy that comes before it is free to start.
      start.alarm = decision.alarm;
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
      decision.patch = recordPatch(*tracked.node, ownedBy(rewound(*tracked.node), reading));
    }
  }
  return decision;
}

Decision decideOrphaned(const World& world, const TrackedNode& tracked) {
  const model::Moment due = tracked.open->orphanedSince.value_or(world.now) + kLinger;
  Decision decision{.reason = {Why::Orphaned, "its policy is gone, or no longer acts on it"}};
  if (decision.alarm.passed(due.steady, world.now.steady)) {
    decision.patch = releasePatch(tracked);
  } else {
    decision.reason.text += "; it is released at " + model::formatTimestamp(due.wall);
  }
  return decision;
}

Decision decideRecovering(const World& world, const TrackedNode& tracked, const Assessment& assessment) {
  const Rule* rule = assessment.owner->rule;
  const model::Record& record = *tracked.node->record;
  const auto waiting = [&](Why why, std::string text) { return Decision{rule, {why, std::move(text)}}; };
  if (!assessment.firing.empty()) return waiting(Why::Recovering, "another policy's trigger still fires");
  if (assessment.pending) {
    const bool own = assessment.ownerPending();
    return waiting(Why::TriggerPending, own ? assessment.owner->pending : "another policy's trigger has not cleared");
  }
  const policy::UncordonAfter& after = rule->policy->uncordonAfter;
  if (after.never) return waiting(Why::Recovering, "every trigger has cleared, but uncordonAfter is never");
  if (!tracked.open->healthySince) return waiting(Why::Recovering, "every trigger has cleared, but it is not Ready");

  model::Duration wait = after.wait.value_or(record.longestTrigger);
  const bool flaps = record.recentCordons >= kCordonsUntilDamping;
  if (flaps) {
    const model::Duration least = std::max<model::Duration>(wait, std::chrono::minutes(1));
    wait = doubled(least, record.recentCordons - kCordonsUntilDamping, std::max(least, kLongestDamping));
  }
  const model::Moment due = *tracked.open->healthySince + wait;
  Decision decision = waiting(Why::Recovering, "every trigger has cleared");
  if (decision.alarm.passed(due.steady, world.now.steady)) {
    decision.patch = releasePatch(tracked);
  } else {
    decision.reason.text += fmt::format("; it is released at {} ({})", model::formatTimestamp(due.wall),
                                        flaps ? "later, as it keeps flapping" : "uncordonAfter");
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

Decision decideOwned(const World& world, const TrackedNode& tracked, const Assessment& assessment) {
  const model::Record& record = *tracked.node->record;
  const std::optional<Reading>& owner = assessment.owner;
  const bool ownerHolds =
      assessment.ownerFires() || (assessment.ownerPending() && (underway(record.state) || !assessment.firing.empty()));
  const bool drainGoesOn = ownerHolds && record.state != NodeState::Cordoned;
  if (drainGoesOn && !(owner->rule->policy->skipDrain && underway(record.state))) {
    return decideDrain(world, tracked, *owner);
  }
  Decision decision = decideCordoned(world, tracked, assessment);
  if (decision.rule != nullptr) return decision;
  decision = owner ? decideRecovering(world, tracked, assessment) : decideOrphaned(world, tracked);
  if (!assessment.firing.empty()) decision.line = Line::Drain;
  return decision;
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

Decision decide(const World& world, const TrackedNode& tracked, const Assessment& assessment) {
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

  Decision decision = off ? Decision{.rule = assessment.owner ? assessment.owner->rule : nullptr, .reason = *off}
                          : decideOwned(world, tracked, assessment);
  if (decision.patch) return decision;
  const bool mayDrain = !off && assessment.owner && assessment.owner->signal != Signal::Clear &&
                        !assessment.owner->rule->policy->skipDrain;
  if (underway(record->state) && !mayDrain) {
    decision.patch = recordPatch(node, rewound(node));
  } else if (!off && assessment.ownerFires() && record->longestTrigger < assessment.owner->longest) {
    decision.patch = recordPatch(node, ownedBy(*record, *assessment.owner));
    decision.evictions.clear();
  }
  return decision;
}

}  // namespace draino::drain
