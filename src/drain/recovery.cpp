#include "recovery.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <functional>
#include <vector>

namespace draino::drain {
namespace {

constexpr int kCordonsUntilDamping = 3;
constexpr model::Duration kLongestDamping = std::chrono::hours(24);
constexpr std::size_t kMostOtherPolicies = 64;

/// A policy that was deleted still counts while it lingers, so that recreating its ConfigMap does no harm.
bool mayKeepCordon(const Rule& rule) {
  return rule.standing != Rule::Standing::Foreign && !rule.policy->dryRun;
}

std::vector<const Rule*> othersAwaited(const TrackedNode& tracked) {
  std::vector<const Rule*> rules = tracked.rules;
  std::erase_if(rules, [&](const Rule* rule) {
    return !mayKeepCordon(*rule) || std::ranges::count(tracked.node->record->otherPolicies, rule->id) == 0;
  });
  return rules;
}

Decision decideRecovering(const World& world, const TrackedNode& tracked, const Assessment& assessment,
                          const std::vector<const Rule*>& awaited) {
  const Rule* owner = assessment.owner ? assessment.owner->rule : nullptr;
  const model::Record& record = *tracked.node->record;
  const auto waiting = [&](Why why, std::string text) { return Decision{owner, {why, std::move(text)}}; };
  if (!assessment.firing.empty()) return waiting(Why::Recovering, "another policy's trigger still fires");
  if (assessment.pending) {
    const bool own = assessment.ownerPending();
    return waiting(Why::TriggerPending, own ? assessment.owner->pending : "another policy's trigger has not cleared");
  }
  const auto waitOf = [&](const Rule* rule) {
    const policy::UncordonAfter& after = rule->policy->uncordonAfter;
    return after.never ? model::Duration::max() : after.wait.value_or(record.longestTrigger);
  };
  const Rule* slowest = std::ranges::max(awaited, {}, waitOf);
  const char* key = slowest == owner ? "uncordonAfter" : "another policy's uncordonAfter";
  if (slowest->policy->uncordonAfter.never) {
    return waiting(Why::Recovering, fmt::format("every trigger has cleared, but {} is never", key));
  }
  if (!tracked.open->healthySince) return waiting(Why::Recovering, "every trigger has cleared, but it is not Ready");

  model::Duration wait = waitOf(slowest);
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
                                        flaps ? "later, as it keeps flapping" : key);
  }
  return decision;
}

}  // namespace

void awaitPolicy(const TrackedNode& tracked, const std::string& id, model::Record& record) {
  std::vector<std::string>& others = record.otherPolicies;
  if (std::ranges::count(others, id) > 0) return;
  const auto covers = [&](const std::string& other) { return std::ranges::count(tracked.rules, other, &Rule::id) > 0; };
  if (others.size() >= kMostOtherPolicies) std::erase_if(others, std::not_fn(covers));
  // No tenant can crowd the platform out.
  if (covers(id) && (others.size() < kMostOtherPolicies || tenantOf(id).empty())) others.push_back(id);
}

model::Record awaitingOthers(const TrackedNode& tracked, const Assessment& assessment, model::Record record) {
  for (const Reading& reading : assessment.firing) {
    const policy::UncordonAfter& after = reading.rule->policy->uncordonAfter;
    const bool waits = after.never || after.wait.value_or(reading.longest) > model::Duration::zero();
    if (!waits || reading.rule->id == record.policy) continue;
    awaitPolicy(tracked, reading.rule->id, record);
    if (!after.never && !after.wait) record.longestTrigger = std::max(record.longestTrigger, reading.longest);
  }
  return record;
}

model::NodePatch releasePatch(const TrackedNode& tracked) {
  const model::Node& node = *tracked.node;
  model::NodePatch patch = recordPatch(node, std::nullopt);
  if (node.record->ownCordon && node.unschedulable && !tracked.open->sawUncordon) patch.unschedulable = false;
  if (!node.legacyConditions.empty()) patch.legacyConditions = "";
  return patch;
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

Decision decideRelease(const World& world, const TrackedNode& tracked, const Assessment& assessment) {
  std::vector<const Rule*> awaited = othersAwaited(tracked);
  if (assessment.owner) {
    awaited.insert(awaited.begin(), assessment.owner->rule);
  } else if (Decision orphaned = decideOrphaned(world, tracked); !orphaned.patch || awaited.empty()) {
    return orphaned;
  }
  return decideRecovering(world, tracked, assessment, awaited);
}

}  // namespace draino::drain
