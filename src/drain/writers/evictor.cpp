#include "writers/evictor.hpp"

#include "pods/availability.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cassert>
#include <set>

#include "gates/gates.hpp"
#include "pods/filters.hpp"
#include "pods/preparation.hpp"
#include "types/pod_kinds.hpp"
#include "writers/surge_on_cordon.hpp"

namespace draino::drain {
namespace {

constexpr model::Duration kRestAfterCostlyRefusal = std::chrono::seconds(5);

model::Eviction evictionOf(const PodVerdict& verdict) {
  return {verdict.pod->ns(), verdict.pod->name, verdict.pod->uid, std::min(verdict.gracePeriod, verdict.timeLeft)};
}

bool isForced(const PodVerdict& verdict) {
  return verdict.gracePeriod.count() == 0;
}

Evictor::Request requestFor(const NodeView& view, const PodVerdict& verdict) {
  if (verdict.purpose == Purpose::Cordon)
    return {verdict, {}, "surgeOnCordon: its node is cordoned, and its replacement is available"};
  const model::Record& record = *view.record();
  // The event is read in the pod's namespace, and triggers hold a tenant's own words.
  if (const std::string_view tenant = tenantOf(record.policy); !tenant.empty() && tenant != verdict.pod->ns())
    return {verdict, record.policy,
            fmt::format("its node is drained for {} of another namespace's",
                        record.planned ? "planned work" : "a fault, by a policy")};
  return {verdict, record.policy, fmt::format("its node is drained for {}", fmt::join(record.triggers, "; "))};
}

}  // namespace

const Evictor::Request* Evictor::inFlight(const std::string& uid) const {
  const auto found = inFlight_.find(uid);
  return found == inFlight_.end() ? nullptr : &found->second;
}

bool Evictor::send(Request request, const PdbCheck& check) {
  const PodPtr pod = request.verdict.pod;
  assert(request.verdict.action == PodAction::Evict && inFlight(pod->uid) == nullptr);
  if (!rate_.take(cluster_.now().steady)) return false;
  cluster_.claimDisruption(*pod, check);
  // One that its budget is about to refuse is only the signal for an operator.
  if (check.allows) service_.evictedPods.sent(*pod);
  if (const Gang* gang = cluster_.gangs().of(*pod); check.allows && gang != nullptr && !gang->service.empty()) {
    const int ready = cluster_.workloadHealth().of(gang->service).ready;
    service_.gangTurns.evictionSent(gang->service, {gang->key, pod->uid, ready, cluster_.now().steady});
  }
  if (check.costly) costly_[pod->ns()].inFlight = pod->uid;
  outbox_.evictions.push_back(evictionOf(request.verdict));
  inFlight_.emplace(pod->uid, std::move(request));
  return true;
}

bool Evictor::mustWaitItsTurn(const NodeView& view, const model::Pod& pod, PdbCheck check,
                              EvictionTracker& tracker) const {
  const auto found = check.costly ? costly_.find(pod.ns()) : costly_.end();
  if (found == costly_.end()) return false;
  if (view.passed(found->second.restsUntil)) return !found->second.inFlight.empty();
  // It counts as refused, or a hundred pods that wait their turn would keep the drain from becoming blocked.
  check.refusal = "its namespace has so many PodDisruptionBudgets that its pods go one at a time, and one was refused";
  if (tracker.deferToBudget(pod, check, view.now().steady)) service_.changes.note(Topic::Kind::Node, pod.node);
  return true;
}

void Evictor::sendDue(const NodeView& view, std::vector<PodVerdict> pods, EvictionTracker& tracker) {
  // So that every pod has its turn where few may be sent.
  std::ranges::stable_sort(pods, {}, [&](const PodVerdict& each) { return tracker.failures(each.pod->uid); });
  const model::Instant now = view.now().steady;
  bool sentAny = false;
  std::set<std::string> claimedBudgets;
  for (const PodVerdict& verdict : pods) {
    const model::Pod& pod = *verdict.pod;
    const PdbCheck check = view.pdbCheck(pod);
    if (isMarked(pod)) tracker.prepared(pod.uid, now);
    if (!EvictionTracker::isDue(tracker.turn(pod, isForced(verdict), check, now, view.alarm()))) continue;
    if (inFlight(pod.uid) != nullptr || mustWaitItsTurn(view, pod, check, tracker)) continue;
    // An earlier pod of the same decision may just have taken what the workload can spare.
    if (sentAny && verdict.planned && (!whyNotSpared(view, verdict).empty() || pendingPreparation(view, verdict)))
      continue;
    const bool outrun = check.spends && !check.allows && claimedBudgets.contains(check.stamp);
    if (outrun && tracker.deferToBudget(pod, check, now)) continue;
    if (!send(requestFor(view, verdict), check)) {
      // A node that has just had its share lines up behind those that have not.
      return view.alarm().by(nextSendAt() + model::Duration(sentAny ? 1 : 0));
    }
    sentAny = true;
    if (check.spends && check.allows) claimedBudgets.insert(check.stamp);
    tracker.sent(pod, isForced(verdict), check);
  }
}

bool Evictor::stillAllowed(const Request& request) const {
  const std::string& node = request.verdict.pod->node;
  const PodPtr pod = cluster_.pods().find(node, request.verdict.pod->uid);
  if (!pod || cluster_.node(node) == nullptr) return false;
  const NodeView view(service_, node);
  const Purpose purpose = request.verdict.purpose;
  const BoundPolicy* evicting = &cluster_.standIn();
  std::optional<Claim> notice;
  if (purpose == Purpose::Cordon) {
    if (!answersCordon(view) || !model::isDetached(*pod)) return false;
  } else {
    evicting = view.policyNamed(request.policy);
    if (evicting == nullptr || !evicting->acts() || handsOff(view)) return false;
    const Claim claim{evicting, view.record() == nullptr ? ClaimKind::Fault : kindOf(*view.record())};
    if (heldByGate(view, claim, {purpose == Purpose::Drain ? Effect::Evict : Effect::Recycle})) return false;
    if (purpose == Purpose::Drain && claim.kind == ClaimKind::Notice) notice = claim;
  }
  const PodVerdict verdict = notice ? judgePod(view, *notice, pod) : judgePod(view, *evicting, pod, purpose);
  return verdict.action == PodAction::Evict && !pendingPreparation(view, verdict) &&
         (isForced(request.verdict) || verdict.gracePeriod == request.verdict.gracePeriod);
}

std::optional<Evictor::Request> Evictor::finished(const std::string& uid, const model::Outcome& outcome) {
  auto sent = inFlight_.extract(uid);
  if (!sent) return std::nullopt;
  // After any other outcome the disruption may still be there, and no change of the budget would say so.
  const bool spent = outcome.kind == model::Outcome::Kind::Done || outcome.kind == model::Outcome::Kind::BudgetRefused;
  const model::Pod& pod = *sent.mapped().verdict.pod;
  if (!spent) cluster_.returnDisruption(pod);
  service_.evictedPods.finished(pod, outcome);
  const model::Instant now = cluster_.now().steady;
  if (const auto found = costly_.find(pod.ns()); found != costly_.end() && found->second.inFlight == uid) {
    const bool refused = outcome.kind != model::Outcome::Kind::Done && outcome.kind != model::Outcome::Kind::Withdrawn;
    found->second = {.restsUntil = refused ? now + kRestAfterCostlyRefusal : now};
    service_.changes.note(Topic::Kind::Pdbs, pod.ns());
  }
  std::erase_if(costly_,
                [&](const auto& each) { return each.second.inFlight.empty() && each.second.restsUntil <= now; });
  return std::move(sent.mapped());
}

void Evictor::announce(const Request& request, const model::Outcome& outcome, const std::string& problem) {
  using Kind = Notice::Kind;
  const bool accepted = outcome.kind == model::Outcome::Kind::Done;
  const Kind success = isForced(request.verdict) ? Kind::PodForceDeleted : Kind::PodEvicted;
  const Kind failure =
      outcome.kind == model::Outcome::Kind::BudgetRefused ? Kind::EvictionRefused : Kind::EvictionFailed;
  outbox_.notices.push_back({accepted ? success : failure, request.verdict.pod->node, request.policy,
                             accepted ? request.cause : problem, evictionOf(request.verdict)});
}

}  // namespace draino::drain
