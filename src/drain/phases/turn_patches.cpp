#include "phases/turn_patches.hpp"

#include <algorithm>
#include <tuple>

#include "claims/actions.hpp"
#include "phases/history.hpp"
#include "turns/gang_turn.hpp"
#include "turns/review.hpp"
#include "types/past_turns.hpp"

namespace draino::drain {
namespace {

// Of one namespace, and of all tenants together.
constexpr std::size_t kMostDoneRolls = 64;
constexpr std::size_t kMostOtherDoneWork = 8;
constexpr std::size_t kMostDoneOfTenants = 320;

/// Forgets the oldest entry of those that `concerns` picks, if there are too many of them. A clock may have been wrong,
/// so it is never the one that was just added.
template <class Concerns>
void keepAtMost(model::DoneWork& done, const std::string& added, std::size_t most, Concerns concerns) {
  auto oldest = done.end();
  std::size_t count = 0;
  for (auto each = done.begin(); each != done.end(); ++each) {
    if (!concerns(each->first)) continue;
    ++count;
    if (each->first != added && (oldest == done.end() || each->second < oldest->second)) oldest = each;
  }
  if (count > most) done.erase(oldest);
}

/// No tenant can push out another's entries while it has more itself.
void keepTenantsWithinLimit(model::DoneWork& done, const std::string& added) {
  std::map<std::string, std::size_t> counts;
  std::size_t all = 0;
  for (const auto& [key, time] : done) {
    if (tenantOf(key).empty()) continue;
    ++counts[std::string(tenantOf(key))];
    ++all;
  }
  if (all <= kMostDoneOfTenants) return;
  const auto most = std::ranges::max_element(
      counts, {}, [&](const auto& each) { return std::pair(each.second, each.first != tenantOf(added)); });
  keepAtMost(done, added, most->second - 1, [&](const std::string& key) { return tenantOf(key) == most->first; });
}

void markDone(const NodeView& view, const std::vector<std::string>& work, model::NodePatch& patch) {
  // Writing over what cannot be read would give the node another turn in every other roll.
  if (work.empty() || !view.node().maintenance.doneError.empty()) return;
  if (!patch.done) patch.done = view.node().maintenance.done;
  for (const std::string& key : work) {
    (*patch.done)[key] = view.now().wall;
    keepAtMost(*patch.done, key, isRollKey(key) ? kMostDoneRolls : kMostOtherDoneWork, [&](const std::string& other) {
      return tenantOf(other) == tenantOf(key) && isRollKey(other) == isRollKey(key);
    });
    keepTenantsWithinLimit(*patch.done, key);
  }
}

/// The policy has no action, so whoever puts the empty node back says that the work is done.
bool isDoneByHand(const NodeView& view, const Claim& owner) {
  if (!owner || owner.kind != ClaimKind::Planned) return false;
  const ActionList list = actionsOf(view, *owner.policy);
  return list.actions.empty() && list.refusal.empty() &&
         (view.state() == model::NodeState::Drained || owner.settings().skipDrain);
}

/// A person has put the node back, and knows how it is.
void endByHand(const NodeView& view, const Claims& claims, model::TurnRecord& turn) {
  turn.excused = !turn.cause.empty() || unwellness(view, claims, turn);
  if (turn.stage == model::TurnStage::Failed && turn.workedAt) return;
  endTurn(view, turn, model::TurnStage::Skipped);
  turn.reason = "released before its action had worked" + (turn.cause.empty() ? "" : "; " + turn.reason);
}

/// Returns false if the turn has come to nothing, and the node is due as before.
bool endCordon(const NodeView& view, const Claims& claims, model::TurnRecord& turn) {
  using enum model::TurnStage;
  const model::Record& record = *view.record();
  const bool released = view.node().maintenance.releaseRequested;
  const bool byHand = released || view.progress().sawUncordon;
  // An uncordon may be a program's, so it excuses a failure only on a node that is well.
  const bool excuses = turn.stage == Failed && (released || (byHand && !lackOnNode(view, claims, turn)));
  if (turn.stage != Taken && !excuses) return true;
  if (turn.stage == Taken && !turn.workedAt && !record.repair && byHand && isDoneByHand(view, claims.owner))
    turn.workedAt = turn.since = view.now().wall;

  if (turn.stage == Taken && turn.workedAt) {
    turn.stage = Settling;
    // A pod that only this node can run has had no chance yet.
    const policy::UncordonAfter after = claims.owner ? claims.owner.settings().uncordonAfter : policy::UncordonAfter();
    if (after.never || after.wait.value_or(record.longestTrigger) > model::Duration::zero())
      turn.since = view.now().wall;
  } else if (record.isActing() && !released) {
    turn.stage = Acting;
  } else if (record.repair && !byHand) {
    failTurn(view, turnId(view.node().uid, turn), turn, concernedBy(view, turn, view.policies()),
             {model::causes::kActionFailed, turn.reason});
  } else if (record.repair ||
             (kindOf(record) == ClaimKind::Planned && (released || (byHand && hasHadItsTurn(record))))) {
    endByHand(view, claims, turn);
  } else {
    return false;
  }
  return true;
}

/// A turn that has come to nothing may be all that remembers a gang's restart. Returns whether it is.
bool keepForGangs(const NodeView& view, model::TurnRecord& turn) {
  forgetGangsThatStay(view, turn);
  if (turn.gangs.empty()) return false;
  endTurn(view, turn, model::TurnStage::Postponed);
  turn.workloads.clear();
  return true;
}

/// `drainoctl release` on a node that is back in service.
void releaseOpenOrFailed(const NodeView& view, const Claims& claims, model::TurnRecord& turn) {
  if (turn.stage == model::TurnStage::Acting) return endByHand(view, claims, turn);
  if (turn.isOpen() && turn.stage != model::TurnStage::Taken) {
    if (std::optional<Lack> lack = lackAfterUncordon(view, claims, turn))
      failTurn(view, turnId(view.node().uid, turn), turn, concernedBy(view, turn, view.policies()), std::move(*lack));
  }
  turn.excused |= !turn.cause.empty();
}

/// What a person does to a node ends the halts that they have a say over: a release, or a request whose action works.
void excuseByHand(const NodeView& view, const Claims& claims, const model::NodePatch& patch, model::Turns& turns) {
  const model::Record* before = view.record();
  const bool released = patch.releaseRequested == false && (before != nullptr || !patch.record);
  const bool repaired = before != nullptr && kindOf(*before) == ClaimKind::Request && before->awaitsRepair() &&
                        patch.record && patch.record->isAt(model::stages::kSucceeded);
  for (model::TurnRecord& turn : turns) {
    if (!isOwn(view, turn) || (before != nullptr && (isTurnOf(turn, *before) || !hasSayOver(before->policy, turn))))
      continue;
    if (released) releaseOpenOrFailed(view, claims, turn);
    turn.excused |= repaired && !turn.cause.empty();
  }
}

}  // namespace

void matchTurnsToRecord(const NodeView& view, const Claims& claims, model::NodePatch& patch) {
  const model::Record* before = view.record();
  const model::Maintenance& stored = view.node().maintenance;
  model::Turns turns = patch.turns ? std::move(*patch.turns) : turnsOf(view, claims);
  if (endsCordon(view, patch)) {
    // It may have failed since it was last written.
    review(view, claims, before, turns);
    model::TurnRecord* turn = turnOfRecord(turns, *before);
    if (turn != nullptr && !endCordon(view, claims, *turn) && !keepForGangs(view, *turn))
      turns.erase(turns.begin() + (turn - turns.data()));
  }
  if (patch.record) followRecord(view, claims, *patch.record, turns);
  model::TurnRecord* current = patch.record ? turnOfRecord(turns, *patch.record) : nullptr;
  if (current != nullptr && effectsOf(before, patch).has(Effect::StartDrain)) noteWorkloads(view, *current);
  review(view, claims, patch.record.get(), turns);
  excuseByHand(view, claims, patch, turns);

  for (const model::TurnRecord& turn : turns) {
    const auto known = std::ranges::find(stored.turns, turn.startedAt, &model::TurnRecord::startedAt);
    if (turn.hasBeenHad() && (known == stored.turns.end() || !known->hasBeenHad())) markDone(view, turn.work, patch);
  }
  // The repair of a fault can be the node's turn in a roll.
  if (before != nullptr && !before->planned && before->awaitsRepair() && patch.record &&
      patch.record->isAt(model::stages::kSucceeded))
    markDone(view, before->work, patch);
  patch.turns.reset();
  if (turns != stored.turns || !stored.turnsError.empty()) patch.turns = std::move(turns);
}

}  // namespace draino::drain
