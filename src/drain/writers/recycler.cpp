#include "writers/recycler.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <tuple>

#include "gates/gates.hpp"
#include "pods/filters.hpp"
#include "pods/preparation.hpp"
#include "pods/preparations/surge.hpp"
#include "types/pod_kinds.hpp"

namespace draino::drain {
namespace {

// A scan visits every pod of the policy's nodes.
constexpr model::Duration kLeastScanGap = std::chrono::milliseconds(500);
constexpr model::Duration kRecycleRetry = std::chrono::seconds(20);
constexpr std::size_t kPlacementsPerScan = 8;
// After a scan, all of a namespace's policies rest a millisecond for this many pods that were tried against a rule.
constexpr std::size_t kScanWorkPerRestMillisecond = 100;

/// A node that is triggered, or has a record, is left to its drain.
bool openToRecycling(const NodeView& view) {
  return !view.triggered() && !view.node().record && !handsOff(view);
}

std::string aboutPod(const model::Pod& pod, std::string_view text) {
  return fmt::format("{}/{}: {}", pod.ns(), pod.name, text);
}

}  // namespace

void Recycler::wake(const std::string& policy, model::Instant from) {
  due_.hasten(policy, std::max({from, now().steady, progress_[policy].earliestScan}));
}

void Recycler::forgetDeletedPolicies() {
  std::erase_if(progress_, [&](const auto& entry) {
    if (entry.second.inFlight || service_.cluster.policies().find(entry.first) != nullptr) return false;
    due_.cancel(entry.first);
    service_.recyclingHolds.erase(entry.first);
    exchangePrepared(entry.second.prepared, nullptr);
    service_.subscriptions.set({Subscriber::Kind::Recycling, entry.first}, {});
    return true;
  });
}

void Recycler::run() {
  while (rests_.popDue(now().steady)) {
  }
  while (const std::optional<std::string> id = due_.popDue(now().steady)) {
    const BoundPolicy* policy = service_.cluster.policies().find(*id);
    const bool recycles = policy != nullptr && policy->recycles();
    if (const auto restsUntil = rests_.dueAt(std::string(tenantOf(*id))); recycles && restsUntil > now().steady) {
      due_.schedule(*id, restsUntil);
      continue;
    }
    Progress& progress = progress_[*id];
    Wakeups wakeups;
    const PodPtr prepared = progress.prepared;
    if (!recycles) progress.prepared = nullptr;
    const std::string hold = recycles ? advance(*policy, progress, wakeups) : "";
    exchangePrepared(prepared, progress.prepared);
    if (std::exchange(service_.recyclingHolds[*id], hold) != hold) outbox_.changedTenants.emplace(tenantOf(*id));
    if (hold.empty()) service_.recyclingHolds.erase(*id);
    progress.earliestScan = now().steady + kLeastScanGap;
    if (recycles) wakeups.topics.insert({Topic::Kind::Namespace, policy->spec->ns});
    service_.subscriptions.set({Subscriber::Kind::Recycling, *id}, std::move(wakeups.topics));
    if (wakeups.alarm.due) wake(*id, *wakeups.alarm.due);
    if (!recycles && !progress.inFlight) progress_.erase(*id);
  }
}

void Recycler::exchangePrepared(const PodPtr& before, const PodPtr& after) {
  if (before && after && before->uid == after->uid) return;
  if (before) service_.recycledPods.erase(service_.recycledPods.find(before->uid));
  if (after) service_.recycledPods.insert(after->uid);
  for (const PodPtr& pod : {before, after}) {
    if (pod) service_.changes.note(Topic::Kind::Pods, pod->node);
  }
}

std::string Recycler::advance(const BoundPolicy& policy, Progress& progress, Wakeups& wakeups) {
  if (progress.inFlight) return {};
  if (progress.chosen) {
    const model::Pod& pod = *progress.chosen->pod;
    if (service_.cluster.pods().find(pod.node, pod.uid) && !wakeups.alarm.passed(progress.goneBy, now().steady)) {
      wakeups.topics.insert({Topic::Kind::Pods, pod.node});
      return {};
    }
    progress.chosen.reset();
  }
  std::erase_if(progress.failures, [&](const auto& entry) { return entry.second.retryAt <= now().steady; });
  Scan found = scan(policy, wakeups);
  if (const PodPtr prepared = std::exchange(progress.prepared, nullptr)) {
    std::ranges::stable_partition(found.due, [&](const PodVerdict& each) { return each.pod->uid == prepared->uid; });
  }
  if (found.oneIsLeaving || (found.due.empty() && found.kept.empty())) return {};
  if (!found.due.empty()) return choose(policy, found, progress, wakeups);
  const PodVerdict& kept = found.kept.front();
  return aboutPod(*kept.pod, kept.quotesNeighbour && !policy.spec->isPlatform() ? kProtectedByNeighbour : kept.reason);
}

Recycler::Scan Recycler::scan(const BoundPolicy& policy, Wakeups& wakeups) {
  const policy::Policy& spec = *policy.spec;
  Scan found;
  std::size_t work = 0;
  for (const TrackedNode* tracked : policy.recyclingNodes) {
    const NodeView view(service_, tracked->node->name, wakeups);
    if (!openToRecycling(view)) continue;
    // Not through the view: only the pods that the policy is about wake it, as Recyclable.
    for (const PodPtr& pod : service_.cluster.pods().on(tracked->node->name)) {
      work += spec.isPlatform() || spec.ns == pod->ns() ? spec.recyclePods.size() : 1;
      const std::optional<model::Instant> due = policy.recyclesAt(*pod, now());
      if (!due || !view.passed(*due)) continue;
      if (pod->deleteBy) {
        found.oneIsLeaving |= !view.passed(*pod->deleteBy + view.settings().evictionHeadroom);
      } else {
        PodVerdict verdict = judgePod(view, policy, pod, Purpose::Recycling);
        (verdict.action == PodAction::Evict ? found.due : found.kept).push_back(std::move(verdict));
      }
    }
  }
  rests_.schedule(spec.ns, now().steady + model::Duration(work / kScanWorkPerRestMillisecond));
  for (std::vector<PodVerdict>* verdicts : {&found.due, &found.kept}) {
    std::ranges::sort(*verdicts, {}, [](const PodVerdict& verdict) {
      return std::tie(verdict.pod->createdAt, verdict.pod->ns(), verdict.pod->name);
    });
  }
  return found;
}

std::string Recycler::objection(const BoundPolicy& policy, const Progress& progress, const PodVerdict& verdict,
                                Wakeups& wakeups) const {
  const model::Pod& pod = *verdict.pod;
  const NodeView view(service_, pod.node, wakeups);
  if (const auto hold = heldByGate(view, {&policy}, {Effect::Evict})) return hold->reason.text;
  // A surge that has timed out keeps its place until it is taken back, which is what makes its next try wait.
  const PodWrites::OfPod& writes = view.podWrites().of(pod);
  const bool surging = writes.sent > 0 && writes.kind == model::PodPatch::Kind::Detach && model::isDetached(pod);
  if (const auto pending = pendingPreparation(view, verdict);
      pending && ((pending->failed && !surging) || (!pending->patch && !isMarked(pod)))) {
    return pending->reason;
  }
  // A surge is what opens the budget.
  if (const PdbCheck check = view.pdbCheck(pod); !check.allows && !preparations::willSurge(view, verdict))
    return check.refusal;
  const auto failed = progress.failures.find(pod.uid);
  const bool waits = failed != progress.failures.end() && !view.passed(failed->second.retryAt);
  return waits ? "its last eviction failed: " + failed->second.cause : "";
}

std::string Recycler::choose(const BoundPolicy& policy, const Scan& found, Progress& progress, Wakeups& wakeups) {
  const policy::CapacityCheck check = policy.spec->capacityCheck;
  std::string firstHold;
  std::optional<std::pair<const PodVerdict*, capacity::Placement>> choice;
  std::size_t placements = 0;
  for (const PodVerdict& verdict : found.due) {
    // What holds every pod is named before a window, since nothing tells when that closes.
    std::string hold = objection(policy, progress, verdict, wakeups);
    if (hold.empty()) {
      if (const auto gate = heldByGate({service_, verdict.pod->node, wakeups}, {&policy}, {Effect::Recycle}))
        return gate->reason.text;
      capacity::Placement placement =
          service_.reservations.place(verdict.pod->node, {verdict.pod}, {.sourceStaysOpen = true});
      const bool surges = preparations::willSurge({service_, verdict.pod->node, wakeups}, verdict);
      const bool fits = surges || check == policy::CapacityCheck::Off || placement.verdict() == capacity::Verdict::Yes;
      if (fits || (check == policy::CapacityCheck::Prefer && !choice)) choice.emplace(&verdict, std::move(placement));
      if (fits) break;
      hold = "capacityCheck is require, and its replacement is not known to fit";
      wakeups.alarm.by(now().steady + kRecycleRetry);
      ++placements;
    }
    if (firstHold.empty()) firstHold = aboutPod(*verdict.pod, hold);
    if (placements == kPlacementsPerScan) break;
  }
  return choice ? evict(policy, *choice->first, choice->second, progress, wakeups) : firstHold;
}

std::string Recycler::evict(const BoundPolicy& policy, const PodVerdict& verdict, const capacity::Placement& placement,
                            Progress& progress, Wakeups& wakeups) {
  const model::Pod& pod = *verdict.pod;
  if (!policy.acts()) return fmt::format("dryRun: would recycle {}/{}", pod.ns(), pod.name);
  const NodeView view(service_, pod.node, wakeups);
  std::optional<Pending> pending = pendingPreparation(view, verdict);
  if (pending || isMarked(pod)) progress.prepared = verdict.pod;
  if (pending) {
    if (pending->patch) patcher_.begin(view, std::move(*pending->patch));
    return aboutPod(pod, pending->reason);
  }
  if (const PdbCheck check = view.pdbCheck(pod); !check.allows) return aboutPod(pod, check.refusal);
  if (evictor_.inFlight(pod.uid) != nullptr) {
    wakeups.alarm.by(now().steady + kLeastScanGap);
  } else if (!evictor_.send({verdict, policy.id, "recycled: older than its maxAge"},
                            service_.cluster.pdbs().check(pod))) {
    wakeups.alarm.by(evictor_.nextSendAt());
  } else {
    service_.reservations.reserveBriefly(placement);
    progress.chosen = placement.pods.front();
    progress.inFlight = true;
    progress.goneBy = now().steady + verdict.gracePeriod + service_.cluster.settings().evictionHeadroom;
  }
  return {};
}

bool Recycler::stillDue(const Evictor::Request& request) const {
  const model::Pod& chosen = *request.verdict.pod;
  const PodPtr pod = service_.cluster.pods().find(chosen.node, chosen.uid);
  const std::optional<model::Instant> due = service_.cluster.policies().find(request.policy)->recyclesAt(*pod, now());
  return due && *due <= now().steady && openToRecycling({service_, chosen.node});
}

bool Recycler::stillWanted(const model::PodPatch& patch) const {
  if (!service_.recycledPods.contains(patch.pod->uid)) return false;
  const NodeView view(service_, patch.pod->node);
  return openToRecycling(view) && std::ranges::any_of(view.policies(), [&](const BoundPolicy* policy) {
           if (!policy->acts() || !policy->recyclesAt(*patch.pod, now()) ||
               heldByGate(view, {policy}, {Effect::Recycle}))
             return false;
           const PodVerdict verdict = judgePod(view, *policy, patch.pod, Purpose::Recycling);
           return verdict.action == PodAction::Evict && isNextPatch(view, verdict, patch);
         });
}

void Recycler::finished(const Evictor::Request& request, const model::Outcome& outcome) {
  using Kind = model::Outcome::Kind;
  Progress& progress = progress_.at(request.policy);
  progress.inFlight = false;
  wake(request.policy);
  if (outcome.kind != Kind::Withdrawn && outcome.kind != Kind::Gone)
    evictor_.announce(request, outcome, outcome.message);
  if (outcome.kind == Kind::Done || outcome.kind == Kind::Unknown) {
    return service_.drainStarts.note(request.policy + kRecycleSuffix, now());
  }
  progress.chosen.reset();
  if (outcome.kind != Kind::Gone && outcome.kind != Kind::Conflict)
    service_.reservations.releaseBrief(*request.verdict.pod);
  if (outcome.kind == Kind::Withdrawn) return;
  progress.failures[request.verdict.pod->uid] = {now().steady + kRecycleRetry, outcome.message};
}

std::map<std::string, capacity::PodPlacement> Recycler::inFlight() const {
  std::map<std::string, capacity::PodPlacement> pods;
  for (const auto& [id, progress] : progress_) {
    if (progress.inFlight) pods[id] = *progress.chosen;
  }
  return pods;
}

}  // namespace draino::drain
