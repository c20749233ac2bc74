#include "gangs/gang_node.hpp"

#include <algorithm>
#include <iterator>
#include "claims/arbiter.hpp"
#include "gates/gates.hpp"
#include "gates/holds/pods_stay.hpp"
#include "gates/limits/control_plane.hpp"
#include "pods/availability.hpp"
#include "pods/filters.hpp"
#include "pods/preparations/surge.hpp"
#include "pods/preparations/waits.hpp"
#include "pods/tiers.hpp"
#include "types/past_turns.hpp"

namespace draino::drain {

namespace {

/// Returns false if the node has no pod of a gang that the policy minds.
bool findGangs(const NodeView& view, const BoundPolicy& policy, GangNode& told) {
  std::set<std::string> keys;
  bool any = false;
  for (const PodPtr& pod : view.pods()) {
    const Gang* gang = view.gangs().of(*pod);
    if (gang == nullptr || ignoresNamespace(view, policy, pod->ns())) continue;
    any = true;
    if (!pod->deleteBy) keys.insert(gang->key);
  }
  told.gangs.assign(keys.begin(), keys.end());
  return any;
}

/// maxNodeAge and `planned` bring one patch after another, so they cannot tell a second restart from the next.
bool hasRestarted(const NodeView& view, const Claim& claim, const std::string& gang, const std::string& ownTurn) {
  return std::ranges::any_of(claim.doneKeys, [&](const std::string& work) {
    const auto& restarts = view.gangTurns(gang).restartsIn(work);
    const auto own = restarts.find(gang);
    if (workOfDoneKey(work) == kAgeWork || own == restarts.end()) return false;
    return std::ranges::any_of(own->second.turns, [&](const auto& turn) {
      return turn.first != ownTurn && (turn.second.size() > 1 || !view.gang(gang)->isOnePod());
    });
  });
}

std::optional<Hold> holdBeforeTurn(const NodeView& view, const Claims& claims, const Claim& claim) {
  using enum Effect;
  if (std::optional<Reason> reason = handsOff(view)) return reason;
  const bool isFree = view.record() == nullptr ? std::ranges::count(contendersFor(view, claims), &claim) > 0
                                               : outrankingClaim(view, claims) == &claim;
  if (!isFree)
    return Reason{Why::SameTurn, view.record() == nullptr ? "it has a fault" : "it is out of service for other work"};
  std::optional<Hold> hold = heldByGate(view, claim, {Take, StartTurn, Cordon, Drain, StartDrain});
  return hold ? hold : gates::controlPlaneWhole(view, claim);
}

void describeBeforeTurn(const NodeView& view, const Claims& claims, const Claim& claim, GangNode& told) {
  told.hold = holdBeforeTurn(view, claims, claim);
  if (!view.hasProgress()) return;
  for (const PendingWrites::Attempt& attempt : view.progress().writes.attempts()) {
    if (attempt.patch.record && claim.owns(*attempt.patch.record)) told.turn = attempt.patch.record->gangTurn;
  }
}

/// Such a pod is evicted only after the gang, which must not have restarted in vain.
void checkPodThatGoesLast(const NodeView& view, PodVerdict verdict, GangNode& told) {
  const PdbCheck check = view.pdbCheck(*verdict.pod);
  verdict.reason = check.allows ? whyNotSpared(view, verdict) : check.refusal;
  if (verdict.reason.empty()) return;
  verdict.obstacle = check.allows ? Obstacle{Obstacle::Kind::Rollout} : check.obstacle();
  const bool passes = !check.closed && onlyAwaitsReplacement(view, verdict);
  told.awaitsReplacements |= passes;
  (passes ? told.wait : told.hold) =
      Hold({Why::AwaitingGang, "a pod could not be evicted after its gang"}, {verdict.report()});
}

/// The gangs go last, so that whatever else may go wrong with the drain does so while they still run.
void checkPods(const NodeView& view, const Claim& claim, GangNode& told) {
  for (const PodVerdict& verdict : judgePods(view, claim)) {
    if (!verdict.occupies || !kTiers.at(verdict.tier).servesAs.empty()) continue;
    const std::optional<Pending> pending = pendingPreparation(view, verdict);
    const Wait wait = pending ? pending->wait : Wait::None;
    if (verdict.action != PodAction::Evict || wait == Wait::Job) {
      told.awaitsJobs = true;
    } else if (wait == Wait::OtherPods) {
      checkPodThatGoesLast(view, verdict, told);
    } else if (!verdict.isInGang() || (pending && wait != Wait::Gang)) {
      told.wait =
          Hold({Why::AwaitingGang, verdict.isInGang() ? "the pods of its gang are asked first"
                                                      : "its gang goes once the other pods have left its nodes"});
    }
  }
  if (told.awaitsJobs)
    told.wait = Hold({Why::AwaitingJobs, "its gang goes once the jobs on its nodes have had their time"});
}

void describeInTurn(const NodeView& view, const Claim& claim, const model::Turns& turns, GangNode& told) {
  told.turn = view.record()->gangTurn;
  told.taken = true;
  told.takenOnRetry = view.record()->takenOnRetry;
  told.cordonedAt = view.record()->cordonedAt;
  if (const model::TurnRecord* turn = turnOfRecord(turns, *view.record())) told.timesPostponed = turn->timesPostponed;
  if (const model::TurnRecord* stored = turnOfRecord(view.node().maintenance.turns, *view.record())) {
    for (const auto& [key, name] : stored->gangs) told.letGo.push_back(key);
  }
  if (told.gangs.empty()) return;
  told.hold = handsOff(view);
  if (!told.hold && (!view.node().unschedulable || view.state() == model::NodeState::Overridden))
    told.hold = Reason{Why::Overridden, "someone uncordoned it"};
  if (!told.hold && (view.drainsForFault() || !view.node().ready()))
    told.hold = Reason{Why::NotReady, "it has a fault"};
  if (!told.hold) told.hold = gates::podsStay(view, claim);
  if (told.hold) return;
  checkPods(view, claim, told);
  if (!told.wait && view.state() == model::NodeState::Blocked)
    told.wait = Reason{Why::AwaitingGang, "the drain of one of its gang's nodes is blocked"};
  if (!told.wait) told.wait = heldByGate(view, claim, {Effect::Evict, Effect::Resume});
}

}  // namespace

std::map<std::string, GangNode> gangNodeOf(const NodeView& view, const Claims& claims, const model::Turns& turns) {
  std::map<std::string, GangNode> byPolicy;
  if (!view.gangs().anyOn(view.node().name)) return byPolicy;
  for (const Claim& claim : claims.planned) {
    const model::Record* own = view.record() != nullptr && claim.owns(*view.record()) ? view.record() : nullptr;
    GangNode told;
    if (claim.kind != ClaimKind::Planned || claim.settings().skipDrain || (own != nullptr && own->repair) ||
        !findGangs(view, *claim.policy, told))
      continue;
    own != nullptr && !own->gangTurn.empty() ? describeInTurn(view, claim, turns, told)
                                             : describeBeforeTurn(view, claims, claim, told);
    std::ranges::copy_if(told.gangs, std::back_inserter(told.restarted), [&](const std::string& gang) {
      return hasRestarted(view, claim, gang, told.taken ? told.turn : "");
    });
    told.mayRestartAgain = view.node().retryRequested;
    if (!told.gangs.empty() || told.taken) byPolicy[claim.policy->id] = std::move(told);
  }
  return byPolicy;
}

Turn turnOf(const NodeView& view, const Claim& claim) {
  // A request is for the nodes that it names, and in their order.
  if (claim.kind != ClaimKind::Planned || claim.settings().skipDrain) return {};
  const auto mayFinish = [&](const PodPtr& pod) {
    const policy::Workloads* rules = view.workloadsOf(pod->ns());
    const bool anyHas = claim.settings().waitForJobs > model::Duration::zero() ||
                        (rules != nullptr &&
                         std::ranges::any_of(*rules, [](const auto& rule) { return rule.keys.finish.has_value(); }));
    return anyHas && !pod->deleteBy && judgePod(view, claim, pod).mayFinish();
  };
  return {view.gangPlan(claim.policy->id), std::ranges::any_of(view.pods(), mayFinish)};
}

}  // namespace draino::drain
