#include "memory/evicted_pods.hpp"

#include <algorithm>

namespace draino::drain {
namespace {

// The API server ends a write well within this.
constexpr model::Duration kLongestEviction = std::chrono::minutes(2);
// A finalizer can keep a pod for ever.
constexpr model::Duration kLongestLeaving = std::chrono::minutes(10);
// A quota's controller counts a pod out only after it has gone.
constexpr model::Duration kQuotaLag = std::chrono::seconds(5);
constexpr model::Duration kEvictionsKeptFor = std::chrono::hours(1);

/// Until when the watch may yet show an eviction that was accepted, or whose fate is unknown.
std::optional<model::Instant> mayGoUntil(const EvictedPods::OfWorkload& evicted, const model::Pod& pod) {
  if (model::isDetached(pod)) return std::nullopt;
  if (evicted.leaving.contains(pod.uid)) return evicted.lastEvictedAt + kLongestEviction;
  const auto doubt = evicted.doubtful.find(pod.uid);
  return doubt == evicted.doubtful.end() ? std::nullopt : std::optional(doubt->second);
}

}  // namespace

EvictedPods::OfWorkload* EvictedPods::change(const model::Pod& pod) {
  const auto found = workloads_.empty() ? workloads_.end() : workloads_.find(workloadKey(pod));
  if (found == workloads_.end()) return nullptr;
  changes_.note(Topic::Kind::Workload, found->first);
  changes_.note(Topic::Kind::Quotas, pod.ns());
  return &found->second;
}

EvictedPods::OfWorkload* EvictedPods::add(const model::Pod& pod) {
  const model::Instant now = cluster_.now().steady;
  if (now >= nextPruning_) {
    nextPruning_ = now + kEvictionsKeptFor;
    std::erase_if(workloads_, [&](const auto& each) {
      return each.second.unseen.empty() && each.second.leaving.empty() &&
             each.second.lastEvictedAt + kEvictionsKeptFor < now;
    });
  }
  if (std::string key = workloadKey(pod); !key.empty()) workloads_.try_emplace(std::move(key));
  return change(pod);
}

void EvictedPods::sent(const model::Pod& pod) {
  // A detached pod has been replaced already.
  OfWorkload* evicted = pod.ready && !pod.deleteBy && !model::isDetached(pod) ? add(pod) : nullptr;
  if (evicted != nullptr) evicted->unseen[pod.uid].reset();
}

void EvictedPods::accepted(const model::Pod& pod) {
  // A decision may say so each time, and must not wake its own node with that.
  OfWorkload* evicted = of(workloadKey(pod)).leaving.contains(pod.uid) ? nullptr : add(pod);
  if (evicted == nullptr) return;
  evicted->leaving.insert(pod.uid);
  evicted->lastEvictedAt = cluster_.now().steady;
  if (model::isDetached(pod) || !(pod.ready || evicted->unseen.contains(pod.uid))) return;
  const PodPtr cached = cluster_.pods().find(pod.node, pod.uid);
  const bool isCounted = cached && cached->ready && !cached->deleteBy;
  if (isCounted) evicted->unseen[pod.uid].reset();
  evicted->node = evicted->readyBefore == 0 || evicted->node == pod.node ? pod.node.text() : "";
  evicted->readyBefore =
      std::max(evicted->readyBefore, cluster_.workloadHealth().of(workloadKey(pod)).ready + (isCounted ? 0 : 1));
}

void EvictedPods::finished(const model::Pod& pod, const model::Outcome& outcome) {
  using enum model::Outcome::Kind;
  const PodPtr cached = cluster_.pods().find(pod.node, pod.uid);
  if (!cached || outcome.kind == Gone) return;
  if (outcome.kind == Done) return accepted(*cached);
  const bool inDoubt = outcome.kind == Unknown || outcome.kind == Conflict;
  OfWorkload* evicted = inDoubt ? add(pod) : change(pod);
  if (evicted == nullptr) return;
  if (inDoubt) evicted->doubtful[pod.uid] = cluster_.now().steady + kLongestEviction;
  if (!evicted->unseen.contains(pod.uid)) return;
  // A refusal says nothing of an earlier try whose fate is unknown.
  if (const auto doubt = evicted->doubtful.find(pod.uid); doubt != evicted->doubtful.end()) {
    evicted->unseen.at(pod.uid) = doubt->second;
  } else {
    evicted->unseen.erase(pod.uid);
  }
}

void EvictedPods::takeBack(const model::Pod& pod) {
  OfWorkload* evicted = change(pod);
  if (evicted == nullptr) return;
  evicted->leaving.erase(pod.uid);
  evicted->unseen.erase(pod.uid);
  podSeen(pod);
}

void EvictedPods::podSeen(const model::Pod& pod) {
  if (pod.deleteBy && model::isDetached(pod)) accepted(pod);
  OfWorkload* evicted = change(pod);
  if (evicted == nullptr) return;
  if (pod.deleteBy && evicted->unseen.contains(pod.uid)) accepted(pod);
  if (pod.deleteBy || !pod.ready) {
    evicted->unseen.erase(pod.uid);
  } else if (const auto until = mayGoUntil(*evicted, pod); until && *until > cluster_.now().steady) {
    // It was evicted as not Ready, and the watch shows only now that it had become Ready.
    evicted->unseen.try_emplace(pod.uid, until);
  }
  const auto isLeaving = [&](const auto& each) { return evicted->leaving.contains(each.first); };
  if (evicted->readyBefore == 0 || std::ranges::any_of(evicted->unseen, isLeaving)) return;
  const WorkloadCounts counts = cluster_.workloadHealth().of(workloadKey(pod));
  if (counts.ready < evicted->readyBefore && (counts.wanted == 0 || counts.ready < counts.wanted)) return;
  evicted->readyBefore = 0;
  evicted->replacedAt = cluster_.now().steady;
}

void EvictedPods::podGone(const model::Pod& pod) {
  OfWorkload* evicted = change(pod);
  if (evicted == nullptr) return;
  if (evicted->unseen.contains(pod.uid)) accepted(pod);
  evicted->unseen.erase(pod.uid);
  evicted->doubtful.erase(pod.uid);
  if (evicted->leaving.erase(pod.uid) == 0) return;
  evicted->lastGoneAt = cluster_.now().steady;
}

void EvictedPods::forgetUnseen() {
  for (auto& [key, evicted] : workloads_) evicted.unseen.clear();
}

const EvictedPods::OfWorkload& EvictedPods::of(const std::string& workload) const {
  static const OfWorkload none;
  const auto found = workloads_.find(workload);
  return found == workloads_.end() ? none : found->second;
}

EvictedPods::InMotion EvictedPods::inMotionIn(const std::string& ns) const {
  InMotion found;
  const std::string prefix = ns + '/';
  for (auto each = workloads_.lower_bound(prefix); each != workloads_.end() && each->first.starts_with(prefix);
       ++each) {
    const OfWorkload& evicted = each->second;
    const WorkloadCounts counts = cluster_.workloadHealth().of(each->first);
    const std::int64_t missing =
        evicted.readyBefore == 0 ? 0 : std::min<std::int64_t>(counts.wanted, evicted.readyBefore) - counts.live;
    const bool ended = missing <= 0 && evicted.leaving.empty();
    if (ended && !evicted.lastGoneAt) continue;
    const model::Instant until = ended ? *evicted.lastGoneAt + kQuotaLag : evicted.lastEvictedAt + kLongestLeaving;
    if (until <= cluster_.now().steady) continue;
    found.pods += static_cast<int>(std::max<std::int64_t>(missing, 1));
    found.until = std::min(found.until.value_or(until), until);
  }
  return found;
}

}  // namespace draino::drain
