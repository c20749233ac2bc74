#include "triggers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <string_view>

namespace draino::drain {
namespace {

// The node controller's own patience, so that a long heartbeatTimeout does not leave the breaker blind.
constexpr model::Duration kSilentForBreaker = std::chrono::seconds(40);

void fire(Reading& reading, std::string trigger, model::Duration duration) {
  reading.signal = Signal::Firing;
  reading.fired.push_back(std::move(trigger));
  reading.longest = std::max(reading.longest, duration);
}

void pend(Reading& reading, std::string cause) {
  if (reading.signal != Signal::Clear) return;
  reading.signal = Signal::Pending;
  reading.pending = std::move(cause);
}

/// As Go prints it, since planetlabs/draino parses it after a rollback.
std::string goDuration(model::Duration duration) {
  const auto seconds = std::chrono::ceil<std::chrono::seconds>(duration).count();
  if (seconds < 60) return fmt::format("{}s", seconds);
  if (seconds < 3600) return fmt::format("{}m{}s", seconds / 60, seconds % 60);
  return fmt::format("{}h{}m{}s", seconds / 3600, seconds / 60 % 60, seconds % 60);
}

/// A condition that is Unknown clears nothing, if it fired on this node or went Unknown during the cordon.
void readUnknowns(const TrackedNode& tracked, const model::Record& record, Reading& reading) {
  for (const policy::ConditionTrigger& trigger : reading.rule->policy->conditions) {
    const model::Condition* condition = tracked.node->condition(trigger.type);
    if (condition == nullptr || condition->status != model::ConditionStatus::Unknown) continue;
    const auto index = static_cast<std::size_t>(condition - tracked.node->conditions.data());
    const auto ofType = [&](const std::string& fired) { return fired.starts_with(trigger.type + '='); };
    if (tracked.conditionsSince[index].wall > record.cordonedAt || std::ranges::any_of(record.triggers, ofType)) {
      pend(reading, fmt::format("{} is Unknown, which clears nothing", trigger.type));
    }
  }
}

void readConditions(const World& world, const TrackedNode& tracked, Reading& reading, Alarm& alarm) {
  for (const policy::ConditionTrigger& trigger : reading.rule->policy->conditions) {
    const model::Condition* condition = tracked.node->condition(trigger.type);
    if (condition == nullptr || condition->status != trigger.status) continue;
    const auto index = static_cast<std::size_t>(condition - tracked.node->conditions.data());
    const model::Moment due = tracked.conditionsSince[index] + trigger.duration;
    if (alarm.passed(due.steady, world.now.steady)) {
      fire(reading, trigger.text(), trigger.duration);
      reading.legacyConditions += fmt::format("{}{}={},{}", reading.legacyConditions.empty() ? "" : ";", trigger.type,
                                              model::toString(trigger.status), goDuration(trigger.duration));
    } else {
      pend(reading, fmt::format("{} fires at {}", trigger.text(), model::formatTimestamp(due.wall)));
    }
  }
}

void readTaints(const model::Node& node, Reading& reading) {
  for (const policy::TaintTrigger& trigger : reading.rule->policy->taints) {
    const auto matches = [&](const model::Taint& taint) { return trigger.matches(taint); };
    if (std::ranges::any_of(node.taints, matches)) fire(reading, "taint " + trigger.text(), {});
  }
}

model::Instant endOfStartup(const World& world, const TrackedNode& tracked) {
  return tracked.joinedAt + world.settings.limits.nodeStartupGracePeriod;
}

bool silentFor(const World& world, const TrackedNode& tracked, model::Duration timeout, Assessment& assessment) {
  const auto silence = world.heartbeats.silence(tracked.name());
  if (!silence) return false;
  model::Instant due = silence->since.steady + timeout;
  if (!silence->hasLease) due = std::max(due, endOfStartup(world, tracked));
  if (!assessment.changesAt.passed(due, world.now.steady)) return false;
  const bool confirmed = silence->confirmedUntil >= due;
  assessment.needsLeaseRead |= !confirmed;
  return confirmed;
}

void readHeartbeat(const World& world, const TrackedNode& tracked, Reading& reading, Assessment& assessment) {
  const std::optional<model::Duration>& timeout = reading.rule->policy->heartbeatTimeout;
  if (!timeout) return;
  const auto silence = world.heartbeats.silence(tracked.name());
  const bool heard = silence && silence->sawRenewal;
  if (silentFor(world, tracked, *timeout, assessment)) {
    fire(reading, "heartbeatTimeout " + model::formatDuration(*timeout), *timeout);
  } else if (!heard) {
    pend(reading, "no renewal of the node's Lease has been seen yet");
  } else if (world.now.steady >= silence->since.steady + *timeout) {
    pend(reading, "the node's Lease is being read afresh");
  }
  const bool silent = silentFor(world, tracked, std::min(*timeout, kSilentForBreaker), assessment);
  if (silent && assessment.health == Health::Healthy) assessment.health = Health::Unhealthy;
  assessment.awaitsHeartbeat |= silent || !heard || assessment.needsLeaseRead;
}

Health readinessOf(const World& world, const TrackedNode& tracked, Alarm& alarm) {
  if (tracked.node->ready()) return Health::Healthy;
  const bool starting = !tracked.hasBeenReady && !alarm.passed(endOfStartup(world, tracked), world.now.steady);
  return starting ? Health::Starting : Health::Unhealthy;
}

std::string_view takeUntil(std::string_view& text, char separator) {
  const std::string_view head = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(text.size(), head.size() + 1));
  return head;
}

bool legacyConditionHolds(const model::Node& node, bool orUnknown = false) {
  for (std::string_view rest = node.legacyConditions; !rest.empty();) {
    std::string_view entry = takeUntil(rest, ';');
    const model::Condition* condition = node.condition(takeUntil(entry, '='));
    if (condition == nullptr) continue;
    if (model::toString(condition->status) == takeUntil(entry, ',')) return true;
    if (orUnknown && condition->status == model::ConditionStatus::Unknown) return true;
  }
  return false;
}

}  // namespace

const Rule* adopterOf(const TrackedNode& tracked) {
  const model::Node& node = *tracked.node;
  if (!node.unschedulable || node.record || tracked.legacyCordonLifted || !legacyConditionHolds(node)) return nullptr;
  const auto found = std::ranges::find_if(tracked.rules, &Rule::acts);
  return found == tracked.rules.end() ? nullptr : *found;
}

Assessment assess(const World& world, const TrackedNode& tracked) {
  const model::Node& node = *tracked.node;
  const model::Record* record = world.ownRecord(node);
  Assessment assessment;
  assessment.health = readinessOf(world, tracked, assessment.changesAt);
  for (const Rule* rule : tracked.rules) {
    Reading reading{.rule = rule};
    readConditions(world, tracked, reading, assessment.changesAt);
    const bool hasBadCondition = reading.signal != Signal::Clear;
    readTaints(node, reading);
    readHeartbeat(world, tracked, reading, assessment);
    const bool supposed = tracked.supposed && (rule->policy->hasNodeTrigger() || rule == &world.standIn);
    if (supposed && reading.signal != Signal::Firing) fire(reading, "--node", {});
    if (!rule->acts()) {
      const bool reports = rule->standing == Rule::Standing::Own && reading.signal == Signal::Firing;
      if (reports && !assessment.firingDryRun) assessment.firingDryRun = std::move(reading);
      continue;
    }
    assessment.ailing |= hasBadCondition || reading.signal == Signal::Firing;
    if (record != nullptr) readUnknowns(tracked, *record, reading);
    if (record != nullptr && record->policy == rule->id) {
      if (record->adopted && legacyConditionHolds(node, true)) pend(reading, "the old draino's condition still holds");
      assessment.owner = reading;
    }
    if (reading.signal == Signal::Firing) {
      assessment.firing.push_back(std::move(reading));
    } else if (reading.signal == Signal::Pending && !assessment.pending) {
      assessment.pending = std::move(reading);
    }
  }
  return assessment;
}

}  // namespace draino::drain
