#include "notices.hpp"

#include <array>

namespace draino::drain {
namespace {

using NoticeKind = Notice::Kind;

void tell(const TrackedNode& tracked, const std::optional<model::Record>& next, NoticeKind kind, std::string message,
          std::vector<Notice>& notices) {
  const std::optional<model::Record>& record = next ? next : tracked.node->record;
  notices.push_back({kind, tracked.name(), record ? record->policy : "", std::move(message)});
}

std::optional<NoticeKind> stateNotice(model::NodeState from, model::NodeState to) {
  const bool wasUnderway = from == model::NodeState::Draining || from == model::NodeState::Blocked;
  switch (to) {
    case model::NodeState::Draining: return NoticeKind::DrainStarting;
    case model::NodeState::Blocked: return NoticeKind::DrainFailed;
    case model::NodeState::Overridden: return NoticeKind::DrainOverridden;
    case model::NodeState::Cordoned: return wasUnderway ? std::optional(NoticeKind::DrainStopped) : std::nullopt;
    case model::NodeState::Drained:
    case model::NodeState::Incomplete: break;
  }
  return wasUnderway ? std::optional(NoticeKind::DrainSucceeded) : std::nullopt;
}

std::optional<model::Duration> timeDraining(const World& world, const model::Record& record) {
  if (!record.drainStartedAt) return std::nullopt;
  return world.now.steady - world.now.recall(*record.drainStartedAt).steady;
}

}  // namespace

std::string_view toString(Notice::Kind kind) {
  static constexpr std::array<std::string_view, static_cast<std::size_t>(NoticeKind::BreakerReset) + 1> kNames{
      "CordonStarting",    "CordonSucceeded", "CordonFailed",    "UncordonStarting",
      "UncordonSucceeded", "UncordonFailed",  "DrainScheduled",  "DrainSchedulingFailed",
      "DrainStarting",     "DrainSucceeded",  "DrainFailed",     "DrainStopped",
      "DrainHeld",         "DrainOverridden", "NodeReleased",    "RecordDamaged",
      "RecordWriteFailed", "PodEvicted",      "PodForceDeleted", "EvictionRefused",
      "EvictionFailed",    "BreakerTripped",  "BreakerReset"};
  return kNames.at(static_cast<std::size_t>(kind));
}

void noticePatchSent(const TrackedNode& tracked, const model::NodePatch& patch, std::vector<Notice>& notices) {
  if (!patch.unschedulable || !tracked.open->writes.problem().empty()) return;
  tell(tracked, patch.record, *patch.unschedulable ? NoticeKind::CordonStarting : NoticeKind::UncordonStarting,
       tracked.open->announcement, notices);
}

void noticePatchFailed(const TrackedNode& tracked, const model::NodePatch& patch, std::vector<Notice>& notices) {
  NoticeKind kind = NoticeKind::RecordWriteFailed;
  if (patch.unschedulable) {
    kind = *patch.unschedulable ? NoticeKind::CordonFailed : NoticeKind::UncordonFailed;
  } else if (patch.record && patch.record->state == model::NodeState::Draining) {
    kind = NoticeKind::DrainSchedulingFailed;
  }
  tell(tracked, patch.record, kind, tracked.open->writes.problem(), notices);
}

void noticePatchApplied(const World& world, const TrackedNode& tracked, const model::Node& after,
                        std::vector<Notice>& notices) {
  const model::Node& before = *tracked.node;
  const auto say = [&](NoticeKind kind) { tell(tracked, after.record, kind, tracked.open->announcement, notices); };
  if (!after.record) {
    say(before.unschedulable && !after.unschedulable ? NoticeKind::UncordonSucceeded : NoticeKind::NodeReleased);
    return;
  }
  if (!before.unschedulable && (!before.record || (after.unschedulable && tracked.open->uncordonedByAutoscaler))) {
    say(NoticeKind::CordonSucceeded);
    notices.back().took = world.now.steady - tracked.open->openedAt;
  }
  const bool skipsNoMore =
      after.record->state == model::NodeState::Draining && tracked.open->cordonOnlyFor == after.record->policy;
  if (!before.record || before.record->policy != after.record->policy || skipsNoMore) {
    const Rule* rule = world.rulebook.find(after.record->policy);
    const bool drained = after.record->state == model::NodeState::Drained;
    if (rule != nullptr && !rule->policy->skipDrain && !drained) say(NoticeKind::DrainScheduled);
  }
  if (!before.record || before.record->state == after.record->state) return;
  const std::optional<NoticeKind> kind = stateNotice(before.record->state, after.record->state);
  if (!kind || (kind == NoticeKind::DrainSucceeded && tracked.open->successWithheld)) return;
  say(*kind);
  if (kind == NoticeKind::DrainSucceeded) notices.back().took = timeDraining(world, *after.record);
}

void noticeSuccess(const World& world, const TrackedNode& tracked, const NodeReport& report,
                   std::vector<Notice>& notices) {
  tell(tracked, std::nullopt, NoticeKind::DrainSucceeded, report.describe(), notices);
  notices.back().took = timeDraining(world, *tracked.node->record);
}

void noticeReport(const NodeReport& before, const NodeReport& after, std::vector<Notice>& notices) {
  const Why why = after.reason.why;
  // A node in a long line goes back and forth between limits with every drain ahead of it.
  const auto isLimit = [](Why each) { return each >= Why::ControlPlane && each <= Why::DrainBuffer; };
  if (why == before.reason.why || (isLimit(why) && isLimit(before.reason.why))) return;
  if (why == Why::DamagedRecord) {
    notices.push_back({NoticeKind::RecordDamaged, after.name, after.policy, after.describe()});
  } else if (isHold(why) && why != Why::WriteFailed && !after.triggered.empty()) {
    notices.push_back({NoticeKind::DrainHeld, after.name, after.policy, after.describe()});
  }
}

Notice::Kind evictionNotice(const model::Eviction& eviction, const model::Outcome& outcome) {
  if (outcome.kind == model::Outcome::Kind::Done) {
    return eviction.gracePeriod.count() == 0 ? NoticeKind::PodForceDeleted : NoticeKind::PodEvicted;
  }
  return outcome.kind == model::Outcome::Kind::BudgetRefused ? NoticeKind::EvictionRefused : NoticeKind::EvictionFailed;
}

}  // namespace draino::drain
