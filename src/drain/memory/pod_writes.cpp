#include "memory/pod_writes.hpp"

#include <algorithm>
#include <chrono>

#include "state/workloads/deployments.hpp"

namespace draino::drain {
namespace {

// The API server ends a write well within this.
constexpr model::Duration kLongestPodWrite = std::chrono::minutes(2);
// A surge and a handshake, taken back and begun again, need no more.
constexpr int kPatchesWithNoWait = 6;
constexpr model::Duration kFirstPodWait = std::chrono::milliseconds(250);
constexpr model::Duration kLongestPodWait = std::chrono::minutes(1);

}  // namespace

const PodWrites::OfPod& PodWrites::of(const model::Pod& pod) const {
  static const OfPod none;
  const auto found = pods_.find(pod.uid);
  return found == pods_.end() ? none : found->second;
}

std::optional<model::PodPatch::Kind> PodWrites::unsettled(const model::Pod& pod, model::Instant now,
                                                          Alarm& alarm) const {
  const OfPod& writes = of(pod);
  const bool open = writes.version == pod.version && (writes.inFlight || !alarm.passed(writes.mayApplyUntil, now));
  return open ? std::optional(writes.kind) : std::nullopt;
}

std::size_t PodWrites::othersDetaching(const model::Pod& pod, model::Instant now, Alarm& alarm) const {
  const auto found = detaching_.find(deploymentKey(pod));
  return found == detaching_.end() ? 0 : countUnsettled(found->second, pod, now, alarm);
}

std::size_t PodWrites::othersDetachingNear(const model::Pod& pod, model::Instant now, Alarm& alarm) const {
  const std::string prefix = pod.ns() + '/';
  std::size_t count = 0;
  for (auto each = detaching_.lower_bound(prefix); each != detaching_.end() && each->first.starts_with(prefix); ++each)
    count += countUnsettled(each->second, pod, now, alarm);
  return count;
}

std::size_t PodWrites::countUnsettled(const std::set<std::string>& uids, const model::Pod& except, model::Instant now,
                                      Alarm& alarm) const {
  return static_cast<std::size_t>(std::ranges::count_if(uids, [&](const std::string& uid) {
    const OfPod& writes = pods_.at(uid);
    return uid != except.uid && (writes.inFlight || !alarm.passed(writes.mayApplyUntil, now));
  }));
}

std::string PodWrites::refusalIn(const std::string& ns) const {
  const auto found = refusals_.find(ns);
  return found == refusals_.end() ? std::string() : found->second.second;
}

bool PodWrites::isDue(const model::Pod& pod, model::Instant now, Alarm& alarm) const {
  const OfPod& writes = of(pod);
  if (writes.inFlight) return false;
  if (writes.version == pod.version && !alarm.passed(writes.retryAt, now)) return false;
  const int excess = writes.sent - kPatchesWithNoWait;
  return excess < 0 || alarm.passed(writes.sentAt + doubled(kFirstPodWait, excess, kLongestPodWait), now);
}

void PodWrites::sent(const model::PodPatch& patch, model::Instant now) {
  using enum model::PodPatch::Kind;
  const model::Pod& pod = *patch.pod;
  OfPod& writes = pods_[pod.uid];
  if (std::exchange(writes.version, pod.version) != pod.version) writes.mayApplyUntil = {};
  writes.sent = now > writes.sentAt + 5 * kLongestPodWait ? 1 : std::min(writes.sent + 1, 100);
  writes.sentAt = now;
  writes.kind = patch.kind;
  writes.inFlight = true;
  if (patch.kind == RequestEviction) writes.deadline = patch.deadline;
  if (patch.kind == WithdrawRequest) writes.deadline.reset();
  if (patch.kind != Detach) return;
  writes.deployment = deploymentKey(pod);
  detaching_[writes.deployment].insert(pod.uid);
  changes_.note(Topic::Kind::Deployment, writes.deployment);
}

bool PodWrites::finished(const model::PodPatch& patch, const model::Outcome& outcome, model::Instant now) {
  using Kind = model::Outcome::Kind;
  const model::Pod& pod = *patch.pod;
  const auto found = pods_.find(pod.uid);
  if (found == pods_.end()) return false;
  OfPod& writes = found->second;
  writes.inFlight = false;
  changes_.note(Topic::Kind::Pods, pod.node);
  if (!writes.deployment.empty()) changes_.note(Topic::Kind::Deployment, writes.deployment);
  // A conflict may be the answer to this very patch, sent twice.
  if (outcome.kind != Kind::Refused && outcome.kind != Kind::Withdrawn) writes.mayApplyUntil = now + kLongestPodWrite;

  if (outcome.kind == Kind::Done) {
    writes.failures = 0;
    writes.retryAt = writes.mayApplyUntil;
    if (const auto refusal = refusals_.find(pod.ns());
        refusal != refusals_.end() && refusal->second.first == patch.kind) {
      refusals_.erase(refusal);
      changes_.note(Topic::Kind::Selection, pod.ns());
    }
  } else if (outcome.kind == Kind::Withdrawn) {
    --writes.sent;
    writes.retryAt = now + std::chrono::milliseconds(50);
  } else {
    writes.failures = std::min(writes.failures + 1, 100);
    writes.retryAt = now + std::max(doubled(kFirstPodWait, writes.failures, kLongestPodWait), outcome.retryAfter);
  }
  if (!outcome.lasting) return false;
  if (patch.kind == model::PodPatch::Kind::Detach) writes.surgeRefusal = outcome.message;
  if (patch.kind == model::PodPatch::Kind::RequestEviction) writes.handshakeRefusal = outcome.message;
  changes_.note(Topic::Kind::Selection, pod.ns());
  return refusals_.try_emplace(pod.ns(), patch.kind, outcome.message).second;
}

void PodWrites::surgeTimedOut(const model::Pod& pod, Timeout timeout) {
  std::optional<Timeout>& known = pods_[pod.uid].timeout;
  timeout.count = known ? std::min(known->count + 1, 100) : 1;
  known = std::move(timeout);
  changes_.note(Topic::Kind::Pods, pod.node);
}

void PodWrites::endDetaching(const std::string& uid, const OfPod& writes) {
  const auto found = detaching_.find(writes.deployment);
  if (found != detaching_.end() && found->second.erase(uid) > 0 && found->second.empty()) detaching_.erase(found);
}

void PodWrites::podSeen(const model::Pod& pod) {
  const auto found = pods_.find(pod.uid);
  if (found != pods_.end() && found->second.version != pod.version) endDetaching(pod.uid, found->second);
}

void PodWrites::podGone(const model::Pod& pod) {
  if (const auto gone = pods_.extract(pod.uid)) endDetaching(pod.uid, gone.mapped());
}

}  // namespace draino::drain
