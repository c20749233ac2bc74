#include "turns/review.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <tuple>

#include "claims/actions.hpp"
#include "draino/model/text.hpp"
#include "turns/gang_turn.hpp"
#include "turns/waves.hpp"
#include "types/past_turns.hpp"

namespace draino::drain {
namespace {

using model::TurnStage;

constexpr std::size_t kMostTurnsPerTenant = 6;

bool isOver(const model::TurnRecord& turn) {
  return !turn.isOpen() && !turn.countsAsFailed();
}

/// Makes room for a turn of the policy's. One that has ended is kept while it is a roll's evidence.
void forgetOldTurns(const NodeView& view, const std::string& policy, model::Turns& turns) {
  std::erase_if(turns, [&](const model::TurnRecord& turn) {
    if (!isOwn(view, turn) || !isOver(turn) || tenantOf(turn.policy) != tenantOf(policy)) return false;
    const auto servesRoll = [&](const BoundPolicy* each) {
      return turnIsFor(turn, *each->spec, rollWork(*each->spec));
    };
    if (turn.hasBeenHad() && std::ranges::any_of(view.policies(), servesRoll)) return false;
    return turn.policy == policy || (!model::isRequestPolicy(turn.policy) && view.actingPolicy(turn.policy) == nullptr);
  });
  const auto countOf = [&](std::string_view tenant) {
    return std::ranges::count(turns, tenant, [](const model::TurnRecord& turn) { return tenantOf(turn.policy); });
  };
  const bool crowded = std::cmp_greater_equal(countOf(tenantOf(policy)), kMostTurnsPerTenant);
  if (!crowded && turns.size() < model::kMostTurns) return;
  // No tenant can push out another's turn while it has more itself, or the platform's at all.
  turns.erase(std::ranges::min_element(turns, {}, [&](const model::TurnRecord& turn) {
    const std::string_view tenant = tenantOf(turn.policy);
    return std::tuple(crowded && tenant != tenantOf(policy), tenant.empty(), !isOver(turn), -countOf(tenant),
                      turn.halts);
  }));
}

model::TurnRecord& beginTurn(const NodeView& view, const model::Record& record, model::Turns& turns) {
  model::TurnRecord turn{.installation = view.settings().leaseName(),
                         .policy = record.policy,
                         .startedAt = record.cordonedAt,
                         .since = record.cordonedAt,
                         .newestNodeAt = view.newestNodeAt(),
                         .before = view.node().info,
                         .gangTurn = record.gangTurn};
  for (const model::TurnRecord& earlier : turns) {
    if (earlier.policy == turn.policy && earlier.stage == TurnStage::Postponed)
      turn.timesPostponed = earlier.timesPostponed;
  }
  const BoundPolicy* owner = view.policyNamed(record.policy);
  if (owner != nullptr && kindOf(record) == ClaimKind::Planned) {
    turn.wave = owner->spec->waveOf(view.node().labels);
    turn.canary = canariesLeft(view, *owner) > 0;
  }
  if (owner != nullptr && !owner->spec->roll.empty()) {
    const std::optional<model::WallTime> since = view.rollSince(*owner);
    if (since != model::WallTime::max()) turn.rollSince = since;
  }
  // For a record that has come without its turn, what the node ran before its action is known only in part.
  if (record.repair && record.repair->bootId != turn.before.bootId) turn.before = {record.repair->bootId};
  if (!record.repair) noteDaemonSets(view, turn);
  forgetOldTurns(view, record.policy, turns);
  return turns.emplace_back(std::move(turn));
}

void noteWorked(const ServiceView& view, model::TurnRecord& turn) {
  turn.workedAt = turn.since = view.now().wall;
  turn.cause.clear();
  turn.reason.clear();
  turn.excused = false;
}

void followRepair(const NodeView& view, const model::Record& record, model::TurnRecord& turn) {
  const model::Repair& repair = *record.repair;
  if (record.isActing() && turn.since != repair.startedAt) {
    if (repair.actions.size() == 1 && repair.bootId == view.node().info.bootId) turn.before = view.node().info;
    if (repair.bootId == view.node().info.bootId) noteDaemonSets(view, turn);
    turn.since = repair.startedAt;
    turn.workedAt.reset();
  }
  if (!turn.drainedAt) turn.drainedAt = repair.startedAt;
  if (!record.awaitsRepair()) return turn.workedAt ? void() : noteWorked(view, turn);
  if (record.isActing() && (repair.actions.size() == 1 || !turn.cause.empty())) return;

  const std::string& action = repair.actions.at(repair.actions.size() - (record.isActing() ? 2 : 1));
  Lack lack{model::causes::kActionFailed,
            fmt::format("the action {} did not work{}{}", model::printable(action), repair.problem.empty() ? "" : ": ",
                        model::printable(repair.problem, 400))};
  if (record.isAt(model::stages::kFailed))
    return failTurn(view, turnId(view.node().uid, turn), turn, concernedBy(view, turn, view.policies()),
                    std::move(lack));
  turn.cause = lack.cause;
  turn.reason = std::move(lack.text);
}

/// With no action of the service's, someone has upgraded the empty node, or mended what its condition said.
bool wasMendedByHand(const NodeView& view, const Claims& claims, const model::TurnRecord& turn) {
  const Claim& owner = claims.owner;
  if (!owner || owner.kind != ClaimKind::Planned || owner.signal != Signal::Clear) return false;
  return view.state() == model::NodeState::Drained && isTurnOf(turn, *view.record()) &&
         (view.node().info != turn.before || (owner.settings().planned && turn.work.empty()));
}

/// An older release has noted only that the node is done. It gets a turn once there is more to say.
void adoptDoneRolls(const NodeView& view, const Claims& claims, model::Turns& turns) {
  for (const BoundPolicy* policy : view.policies()) {
    if (!policy->acts() || policy->spec->roll.empty()) continue;
    const std::string work = rollWork(*policy->spec);
    const std::optional<model::WallTime> done = lastTurnIn(view.node(), *policy->spec, work);
    if (!done || lastTurnFor(view, turns, *policy->spec, work) != nullptr) continue;
    model::TurnRecord turn{.installation = view.settings().leaseName(),
                           .policy = policy->id,
                           .work = {doneKey(policy->spec->ns, work)},
                           .stage = TurnStage::Done,
                           .startedAt = *done,
                           .workedAt = done,
                           .endedAt = done,
                           .since = *done};
    while (std::ranges::count(turns, turn.startedAt, &model::TurnRecord::startedAt) > 0)
      turn.startedAt += model::Duration(1);
    if (turns.size() < model::kMostTurns && unwellness(view, claims, turn) &&
        isWatched(view, turn, concernedBy(view, turn, view.policies()))) {
      turns.push_back(std::move(turn));
    }
  }
}

/// Its record is gone, so only the node can show that the action has worked.
void awaitAction(const NodeView& view, const Claims& claims, model::TurnRecord& turn, const Concerned& concerned) {
  const model::NodeInfo& info = view.node().info;
  std::optional<Lack> unwell = unwellness(view, claims, turn);
  if (!unwell && (info.rebootedSince(turn.before.bootId) || info.versions() != turn.before.versions())) {
    turn.stage = TurnStage::Settling;
    return noteWorked(view, turn);
  }
  const policy::Action* action = turn.actions.empty() ? nullptr : view.settings().action(turn.actions.back());
  if (!view.passed(turn.since + (action != nullptr ? action->timeout : policy::Action().timeout))) return;
  if (unwell || !turn.cause.empty()) {
    return failTurn(view, turnId(view.node().uid, turn), turn, concerned,
                    {model::causes::kActionFailed, "someone uncordoned it during its action, which did not work"});
  }
  endTurn(view, turn, TurnStage::Skipped);
  turn.reason = "someone uncordoned it before its action had worked";
}

/// No failure of a turn's: the node is down for another's action or its provider's, or is on its way out.
bool isDownAsMeant(const NodeView& view, const model::Record* record, const model::TurnRecord& turn) {
  if (record != nullptr && record->planned && record->isActing() && !isTurnOf(turn, *record)) return true;
  return view.node().deleting || view.tracked().isBeingRemoved() ||
         (record != nullptr && kindOf(*record) == ClaimKind::Notice);
}

std::optional<Lack> lackSinceTurn(const NodeView& view, const Claims& claims, const model::TurnRecord& turn,
                                  const Concerned& concerned) {
  std::optional<Lack> lack = unwellness(view, claims, turn);
  // Other work on the node restarts its pods. A turn that was made up from `draino/done` saw none.
  if (lack || turn.stage != TurnStage::Done || !turn.drainedAt || view.record() != nullptr) return lack;
  if (turn.cause.empty() && !isWatched(view, turn, concerned)) return std::nullopt;
  return relapseOfDaemonSets(view, view.node().name, turn, concerned);
}

void reviewTurn(const NodeView& view, const Claims& claims, const model::Record* record, model::TurnRecord& turn) {
  const Concerned concerned = concernedBy(view, turn, view.policies());
  const std::string id = turnId(view.node().uid, turn);
  if (turn.stage == TurnStage::Acting) awaitAction(view, claims, turn, concerned);

  // A node that goes back into a tenant's quarantine is not uncordoned, and must not hold up the work for that.
  const bool staysOut = record != nullptr && !record->quarantinedFor.empty() && turn.stage == TurnStage::Taken;
  if (staysOut && turn.workedAt && !lackOnNode(view, claims, turn)) turn.stage = TurnStage::Settling;
  if (turn.stage == TurnStage::Settling || (turn.stage == TurnStage::Taken && turn.workedAt)) {
    const bool back = turn.stage == TurnStage::Settling;
    std::optional<Lack> lack = back ? lackAfterUncordon(view, claims, turn) : lackOnNode(view, claims, turn);
    if (!lack && back) {
      endTurn(view, turn, TurnStage::Done);
      noteUnreadyDaemonSets(view, view.node().name, turn);
    }
    if (lack && (lack->cause == model::causes::kWorkload || !isDownAsMeant(view, record, turn)))
      failIfOverdue(view, id, turn, concerned, std::move(*lack));
    if (!turn.isOpen()) turn.after = view.node().info;
  } else if (turn.stage == TurnStage::Postponed && turn.isOpen()) {
    std::optional<Lack> lack = lackAfterUncordon(view, claims, turn);
    lack ? failIfOverdue(view, id, turn, concerned, std::move(*lack)) : turn.workloads.clear();
  } else if (turn.stage == TurnStage::Done || turn.stage == TurnStage::Skipped) {
    if (!isDownAsMeant(view, record, turn))
      watch(view, id, turn, concerned, lackSinceTurn(view, claims, turn, concerned));
  }
  takeExcuse(view, view.node().uid, turn, concerned);
}

}  // namespace

void followRecord(const NodeView& view, const Claims& claims, const model::Record& record, model::Turns& turns) {
  if (!record.planned || workOf(record).onlyDrains || record.state == model::NodeState::Overridden) return;
  model::TurnRecord* turn = turnOfRecord(turns, record);
  if (turn == nullptr) {
    // A request with no action is over once its node is drained.
    const BoundPolicy* owner = view.policyNamed(record.policy);
    if (kindOf(record) == ClaimKind::Request && !record.repair && (owner == nullptr || owner->spec->afterDrain.empty()))
      return;
    turn = &beginTurn(view, record, turns);
  }
  if (turn->stage != TurnStage::Taken) return;
  // Work that has taken another's place has restarted nothing.
  if (std::ranges::find_first_of(turn->work, record.work) == turn->work.end() && !turn->work.empty())
    turn->gangs.clear();
  turn->work = record.work;
  turn->podsMoved = record.podsAtStart;
  noteGangs(view, *turn);
  turn->actions = record.repair ? record.repair->actions : std::vector<std::string>();
  if (record.repair) return followRepair(view, record, *turn);
  if (!turn->drainedAt && record.state == model::NodeState::Drained) turn->drainedAt = view.now().wall;
  if (!turn->workedAt && wasMendedByHand(view, claims, *turn)) noteWorked(view, *turn);
}

model::Turns turnsOf(const NodeView& view, const Claims& claims) {
  const model::Maintenance& stored = view.node().maintenance;
  model::Turns turns = stored.turnsError.empty() ? stored.turns : view.copiesOfTurns();
  if (view.record() != nullptr) followRecord(view, claims, *view.record(), turns);
  return turns;
}

void review(const NodeView& view, const Claims& claims, const model::Record* record, model::Turns& turns) {
  // Someone has removed its record. An action that had started may work all the same.
  const auto hasLostRecord = [&](const model::TurnRecord& turn) {
    return turn.stage == TurnStage::Taken && isOwn(view, turn) && view.node().recordError.empty() &&
           (record == nullptr || record->state == model::NodeState::Overridden || !isTurnOf(turn, *record));
  };
  std::erase_if(turns, [&](const auto& turn) { return hasLostRecord(turn) && turn.actions.empty() && !turn.workedAt; });
  if (record == nullptr || !record->planned) adoptDoneRolls(view, claims, turns);
  for (model::TurnRecord& turn : turns) {
    if (hasLostRecord(turn)) turn.stage = turn.workedAt ? TurnStage::Settling : TurnStage::Acting;
    if (isOwn(view, turn)) reviewTurn(view, claims, record, turn);
  }
}

const model::TurnRecord* lastTurnFor(const ServiceView& view, const model::Turns& turns, const policy::Policy& policy,
                                     const std::string& work) {
  const auto found = std::find_if(turns.rbegin(), turns.rend(), [&](const model::TurnRecord& turn) {
    return isOwn(view, turn) && turnIsFor(turn, policy, work) &&
           (turn.hasBeenHad() || tenantOf(turn.policy) == policy.ns);
  });
  return found == turns.rend() ? nullptr : &*found;
}

TurnOutcome outcomeInRoll(const NodeView& view, const model::Turns& turns, const policy::Policy& policy) {
  const std::string work = rollWork(policy);
  const model::TurnRecord* turn = lastTurnFor(view, turns, policy, work);
  if (turn != nullptr && turn->isOpen()) return TurnOutcome::Waiting;
  // Whoever removes draino/done wants the node to have its turn again.
  if (!lastTurnIn(view.node(), policy, work)) {
    if (turn == nullptr || !turn->countsAsFailed()) return TurnOutcome::Waiting;
    // A turn that has ended is watched only while nodes are left, so what that finds must be stored before it counts.
    const model::Turns& stored = view.node().maintenance.turns;
    const auto was = std::ranges::find(stored, turn->startedAt, &model::TurnRecord::startedAt);
    const bool onlyWatched = was == stored.end() ? !turn->drainedAt && turn->workedAt : isOver(*was);
    return onlyWatched ? TurnOutcome::Waiting : TurnOutcome::Failed;
  }
  return turn == nullptr || !turn->hasBeenHad() ? TurnOutcome::Done : outcomeOf(*turn);
}

}  // namespace draino::drain
