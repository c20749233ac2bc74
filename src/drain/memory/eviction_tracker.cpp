#include "memory/eviction_tracker.hpp"

#include <algorithm>
#include <chrono>

namespace draino::drain {
namespace {

// In case the change that opens a budget is missed, or is claimed by a pod that does not use it.
constexpr model::Duration kBudgetFallback = std::chrono::seconds(20);
// A stranger can bind new pods to the node for ever.
constexpr std::size_t kMostEvictedIdentities = 4096;

std::string nameIdentity(const model::Pod& pod) {
  return pod.ns() + '/' + pod.name;
}

}  // namespace

EvictionTracker::Turn EvictionTracker::turn(const model::Pod& pod, bool force, const PdbCheck& check,
                                            model::Instant now, Alarm& alarm) const {
  const auto found = attempts_.find(pod.uid);
  if (found == attempts_.end()) return Turn::Ready;
  const Attempt& attempt = found->second;
  if (attempt.inFlight) return Turn::Underway;
  if (force && !attempt.force) return Turn::Ready;
  if (attempt.accepted) return Turn::Underway;
  if (budgetHasOpened(pod.uid, check)) return Turn::Ready;
  if (!alarm.passed(attempt.retryAt, now)) return Turn::NotYet;
  return attempt.failures == 0 && attempt.problem.empty() ? Turn::Ready : Turn::Retry;
}

void EvictionTracker::sent(const model::Pod& pod, bool force, const PdbCheck& check) {
  Attempt& attempt = attempts_[pod.uid];
  attempt.inFlight = true;
  attempt.accepted = false;
  attempt.refused = false;
  attempt.force = force;
  attempt.check = check;
  evictedLatePod_ |= cameLate(pod.uid);
  if (evictedIdentities_.size() < kMostEvictedIdentities) evictedIdentities_.insert(pod.uid);
}

bool EvictionTracker::finished(const std::string& uid, const model::Outcome& outcome, model::Instant now) {
  using Kind = model::Outcome::Kind;
  const auto found = attempts_.find(uid);
  if (found == attempts_.end()) return false;
  Attempt& attempt = found->second;
  attempt.inFlight = false;
  attempt.refusedByBudget = outcome.kind == Kind::BudgetRefused || outcome.kind == Kind::SeveralBudgets;
  if (outcome.kind == Kind::Done) {
    attempt.accepted = true;
    attempt.firstAcceptedAt = attempt.firstAcceptedAt.value_or(now);
    attempt.problem.clear();
    if (!cameLate(uid)) lastProgress_ = now;
    return true;
  }
  attempt.refused = outcome.kind != Kind::Unknown;
  if (outcome.kind == Kind::Withdrawn) {
    attempt.retryAt = now + std::chrono::milliseconds(50);
    return false;
  }
  const model::Duration backoff = doubled(std::chrono::milliseconds(500), attempt.failures++, kBudgetFallback);
  attempt.retryAt =
      now + (attempt.refusedByBudget ? kBudgetFallback : std::clamp(outcome.retryAfter, backoff, kBudgetFallback));
  // Most likely the pod is gone, and the watch is about to say so.
  if ((outcome.kind == Kind::Gone || outcome.kind == Kind::Conflict) && attempt.failures < 3) return false;
  const std::size_t budgets = outcome.kind == Kind::SeveralBudgets ? 2 : 1;
  const bool budgetKnown = attempt.refusedByBudget && attempt.check.names.size() == budgets;
  std::string problem = budgetKnown ? attempt.check.refusal : outcome.message;
  if (problem.empty()) problem = "the API server refuses its eviction";
  return std::exchange(attempt.problem, problem) != problem;
}

void EvictionTracker::presumeRefused(const model::Pod& pod, const PdbCheck& check) {
  known_ = true;
  if (check.allows) return;
  attempts_.try_emplace(pod.uid,
                        Attempt{.refused = true, .refusedByBudget = true, .check = check, .problem = check.refusal});
}

bool EvictionTracker::deferToBudget(const model::Pod& pod, const PdbCheck& check, model::Instant now) {
  // With no check noted, any opening counts as a new one, even one that is given back.
  const Attempt deferred{
      .refused = true, .refusedByBudget = true, .retryAt = now + kBudgetFallback, .problem = check.refusal};
  return attempts_.try_emplace(pod.uid, deferred).second;
}

void EvictionTracker::podArrived(const model::Pod& pod) {
  // Only a restored etcd brings back the very same pod.
  if (evictedIdentities_.contains(pod.uid)) return;
  latecomers_.insert(pod.uid);
  if (evictedIdentities_.contains(nameIdentity(pod)) || evictedIdentities_.contains(pod.shape->controllerUid)) {
    cameBack_.insert(pod.uid);
  }
}

void EvictionTracker::podLeaves(const model::Pod& pod, model::Instant now) {
  const auto found = attempts_.find(pod.uid);
  if (found != attempts_.end() && !found->second.refused && !cameLate(pod.uid)) lastProgress_ = now;
  // The watch is in order. A pod that it shows before this moment replaces nothing, however late it is seen.
  if (!evictedIdentities_.contains(pod.uid)) return;
  evictedIdentities_.insert(nameIdentity(pod));
  if (!pod.shape->controllerUid.empty()) evictedIdentities_.insert(pod.shape->controllerUid);
}

bool EvictionTracker::podListedAsStaying(const std::string& uid) {
  const auto found = attempts_.find(uid);
  if (found == attempts_.end() || !found->second.accepted) return false;
  attempts_.erase(found);
  return true;
}

void EvictionTracker::podGone(const model::Pod& pod, model::Instant now) {
  podLeaves(pod, now);
  attempts_.erase(pod.uid);
  latecomers_.erase(pod.uid);
  cameBack_.erase(pod.uid);
}

void EvictionTracker::run(model::Instant now) {
  known_ = true;
  if (std::exchange(running_, true)) return;
  lastProgress_ = now;
  for (auto& [uid, attempt] : attempts_) attempt.retryAt = now;
}

void EvictionTracker::halt(model::Moment now) {
  running_ = false;
  if (!std::exchange(evictedLatePod_, false)) return;
  lateRounds_ = std::min(lateRounds_, 1000) + 1;
  lateRoundEnded_ = now;
}

bool EvictionTracker::anyInFlight() const {
  return std::ranges::any_of(attempts_, [](const auto& entry) { return entry.second.inFlight; });
}

std::optional<model::Instant> EvictionTracker::acceptedAt(const std::string& uid) const {
  const auto found = attempts_.find(uid);
  return found == attempts_.end() ? std::nullopt : found->second.firstAcceptedAt;
}

bool EvictionTracker::budgetHasOpened(const std::string& uid, const PdbCheck& check) const {
  const auto found = attempts_.find(uid);
  return found != attempts_.end() && found->second.refusedByBudget && check.allows &&
         check.stamp != found->second.check.stamp;
}

std::string EvictionTracker::problem(const std::string& uid) const {
  const auto found = attempts_.find(uid);
  return found == attempts_.end() ? std::string() : found->second.problem;
}

}  // namespace draino::drain
