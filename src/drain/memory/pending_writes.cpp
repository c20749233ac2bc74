#include "memory/pending_writes.hpp"

#include <algorithm>
#include <chrono>

namespace draino::drain {
namespace {

using namespace std::chrono_literals;

// Twice the API server's own limit on a request.
constexpr model::Duration kLongestFlight = 2min;
constexpr model::Duration kWatchPatience = 10s;

bool sameStage(const std::optional<model::Repair>& a, const std::optional<model::Repair>& b) {
  return a && b ? a->actions == b->actions && a->stage == b->stage : !a && !b;
}

bool sameOwnerAndState(const model::Record* a, const model::Record* b) {
  if (a == nullptr || b == nullptr) return a == b;
  return a->installation == b->installation && a->installationNamespace == b->installationNamespace &&
         a->policy == b->policy && a->state == b->state && a->step == b->step && a->planned == b->planned &&
         sameStage(a->repair, b->repair);
}

}  // namespace

bool sameTransition(const model::NodePatch& a, const model::NodePatch& b) {
  const auto sameTurn = [](const model::TurnRecord& one, const model::TurnRecord& other) {
    return std::tie(one.policy, one.stage, one.cause, one.excused) ==
           std::tie(other.policy, other.stage, other.cause, other.excused);
  };
  const model::Turns none;
  return a.unschedulable == b.unschedulable && a.clearRequest == b.clearRequest &&
         sameOwnerAndState(a.record.get(), b.record.get()) &&
         std::ranges::equal(a.turns ? *a.turns : none, b.turns ? *b.turns : none, sameTurn);
}

void PendingWrites::sent(model::NodePatch patch) {
  attempts_.push_back({std::move(patch)});
  inFlight_ = true;
  overtaken_ = false;
}

bool PendingWrites::finished(const model::Outcome& outcome, model::Instant now) {
  using Kind = model::Outcome::Kind;
  if (!std::exchange(inFlight_, false)) return false;
  const int failuresBefore = failures_;
  Attempt& attempt = attempts_.back();
  if (outcome.kind == Kind::Done && outcome.resourceVersion == attempt.patch.resourceVersion) {
    attempts_.pop_back();
    backOff({.message = "the API server accepted the patch, but changed nothing"}, now);
  } else if (outcome.kind == Kind::Done) {
    awaitWatchUntil_ = model::Instant::max();
  } else if (outcome.kind == Kind::Conflict || outcome.kind == Kind::Gone) {
    attempt.expiresAt = now + kLongestFlight;
    awaitWatchUntil_ = now + kWatchPatience;
  } else if (outcome.kind == Kind::Unknown) {
    attempt.expiresAt = now + kLongestFlight;
    backOff(outcome, now);
  } else if (outcome.kind == Kind::Withdrawn) {
    attempts_.pop_back();
    awaitWatchUntil_ = now + 50ms;
  } else {
    attempts_.pop_back();
    backOff(outcome, now);
  }
  return failures_ > failuresBefore;
}

void PendingWrites::backOff(const model::Outcome& outcome, model::Instant now) {
  backOffUntil_ = now + std::max(doubled(250ms, failures_++, 30s), std::min<model::Duration>(outcome.retryAfter, 1min));
  problem_ = outcome.message;
}

bool PendingWrites::settle(const model::Node& node) {
  const bool applied = std::any_of(attempts_.begin(), attempts_.end(), [&](const Attempt& attempt) {
    return sameOwnerAndState(attempt.patch.record.get(), node.record.get());
  });
  if (applied) *this = {};
  overtaken_ = !applied;
  attempts_.clear();
  inFlight_ = false;
  awaitWatchUntil_ = {};
  return applied;
}

void PendingWrites::listedUnchanged(model::Instant now) {
  if (awaitWatchUntil_ != model::Instant::max()) return;
  attempts_.back().expiresAt = now + kLongestFlight;
  awaitWatchUntil_ = now + kWatchPatience;
}

void PendingWrites::expire(model::Instant now, Alarm& alarm) {
  std::erase_if(attempts_,
                [&](const Attempt& attempt) { return attempt.expiresAt && alarm.passed(*attempt.expiresAt, now); });
}

bool PendingWrites::busy(model::Instant now, Alarm& alarm) const {
  if (inFlight_ || awaitWatchUntil_ == model::Instant::max()) return true;
  return !alarm.passed(std::max(awaitWatchUntil_, backOffUntil_), now);
}

}  // namespace draino::drain
