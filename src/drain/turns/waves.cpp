#include "turns/waves.hpp"

#include <algorithm>

#include "turns/review.hpp"
#include "types/past_turns.hpp"

namespace draino::drain {
namespace {

/// A soak begins anew once a node has been unwell.
model::WallTime wellSince(const model::TurnRecord& turn) {
  const model::WallTime ended = turn.endedAt.value_or(turn.startedAt);
  return turn.timesUnwell > 0 ? std::max(ended, turn.since) : ended;
}

bool hasSettled(const model::TurnRecord& turn) {
  return turn.stage == model::TurnStage::Done && turn.cause.empty();
}

bool removesNode(const ServiceView& view, const std::vector<std::string>& actions) {
  const policy::Action* action = actions.empty() ? nullptr : view.settings().action(actions.front());
  return action != nullptr && action->until == policy::Action::Until::Gone;
}

/// A node that needed a second action has not borne the first.
bool hasEscalated(const model::TurnRecord& turn) {
  return turn.actions.size() > 1;
}

model::Duration timeOf(const model::TurnRecord& turn) {
  // That of a gang says nothing of how long one node takes.
  if (!turn.drainedAt || !turn.endedAt || !turn.gangTurn.empty()) return {};
  return std::clamp<model::Duration>(*turn.endedAt - turn.startedAt, {}, std::chrono::days(7));
}

/// Nothing says which patch `planned` or maxNodeAge brings, so their proof lapses.
bool provesRecurringWork(const ServiceView& view, const model::TurnRecord& turn, const policy::Policy& policy) {
  const bool ofThatWork = (policy.planned && turn.work.empty()) ||
                          (policy.maxNodeAge && turnIsFor(turn, policy, kAgeWork)) ||
                          (!policy.outdated.empty() && turnIsFor(turn, policy, outdatedWork(policy)));
  return ofThatWork && !hasEscalated(turn) &&
         !view.passed(wellSince(turn) + workOf(ClaimKind::Planned).watchedFor + policy.soak);
}

}  // namespace

std::string rollKeyOf(const BoundPolicy& policy) {
  return startKey(policy.id, rollWork(*policy.spec));
}

Proof proofOf(const ServiceView& view, const BoundPolicy& policy) {
  const policy::Policy& spec = *policy.spec;
  if (spec.roll.empty() || (spec.hasRecurringWork() && view.counted(Count::RollNodesLeft, rollKeyOf(policy)) == 0))
    return {view.settledIn(policy.id)};
  return proofOfRoll(view, policy);
}

Proof proofOfRoll(const ServiceView& view, const BoundPolicy& policy) {
  const std::string key = rollKeyOf(policy);
  const model::RollStart* start = view.rollStart(key);
  const std::size_t gone = start != nullptr && start->gone ? start->gone->done : 0;
  const std::vector<std::string>& actions = policy.spec->afterDrain;
  // With no action, whoever removes one drained node after another is bringing the patch that way.
  const bool goneAsMeant = removesNode(view, actions) || (actions.empty() && gone > policy.spec->canary);
  return {view.settledIn(key), goneAsMeant ? gone : 0};
}

std::size_t canariesLeft(const ServiceView& view, const BoundPolicy& policy) {
  return policy.spec->canary - std::min(policy.spec->canary, proofOf(view, policy).size());
}

bool restsOnCanary(const ServiceView& view, const std::string& policy) {
  const BoundPolicy* bound = view.actingPolicy(policy);
  return bound != nullptr && canariesLeft(view, *bound) > 0;
}

std::optional<model::WallTime> endOfCanarySoak(const ServiceView& view, const BoundPolicy& policy) {
  const Proof proof = proofOf(view, policy);
  const std::size_t canary = policy.spec->canary;
  if (policy.spec->soak == model::Duration::zero() || proof.size() < canary || proof.forgotten >= canary)
    return std::nullopt;
  return std::next(proof.turns.begin(), static_cast<std::ptrdiff_t>(canary - proof.forgotten - 1))->first +
         policy.spec->soak;
}

std::vector<SettledTurn> settledOn(const NodeView& view, const Claims& claims, const model::Turns& turns) {
  std::vector<SettledTurn> settled;
  if (turns.empty() && view.node().maintenance.done.empty()) return settled;
  for (const BoundPolicy* policy : view.policies()) {
    const policy::Policy& spec = *policy->spec;
    if (!policy->acts()) continue;
    const std::string wave = spec.waveOf(view.node().labels);
    if (!spec.roll.empty() && std::ranges::count(claims.counts, Counter(Count::RollNodes, rollKeyOf(*policy))) > 0 &&
        outcomeInRoll(view, turns, spec) == TurnOutcome::Done) {
      // The repair of a fault, or an older release, has noted only that the node is done.
      const model::TurnRecord* turn = lastTurnFor(view, turns, spec, rollWork(spec));
      const model::WallTime done = lastTurnIn(view.node(), spec, rollWork(spec)).value_or(model::WallTime());
      if (turn == nullptr || !hasEscalated(*turn))
        settled.push_back(
            {policy->id, rollKeyOf(*policy), turn != nullptr && hasSettled(*turn) ? wellSince(*turn) : done, wave});
    }
    // A node that is due again has another patch to come.
    const bool dueAgain = std::ranges::count(claims.planned, policy, &Claim::policy) > 0;
    for (const model::TurnRecord& turn : turns) {
      if (!hasSettled(turn) || !isOwn(view, turn) ||
          std::ranges::count(concernedBy(view, turn, view.policies()).policies, policy) == 0)
        continue;
      const bool proves = !dueAgain && provesRecurringWork(view, turn, spec);
      settled.push_back({policy->id, proves ? policy->id : "", wellSince(turn), wave, timeOf(turn)});
    }
  }
  return settled;
}

std::vector<SettledTurn> settledOfGone(const ServiceView& view, const model::TurnRecord& turn,
                                       const Concerned& concerned) {
  std::vector<SettledTurn> settled;
  // A node that was meant to come back, and is gone, shows nothing of the patch.
  if (!hasSettled(turn) || hasEscalated(turn) || !(turn.actions.empty() || removesNode(view, turn.actions)))
    return settled;
  for (const BoundPolicy* policy : concerned.policies) {
    if (std::ranges::count(concerned.holders, policy->id) == 0) continue;
    if (turnIsFor(turn, *policy->spec, rollWork(*policy->spec)))
      settled.push_back({policy->id, rollKeyOf(*policy), wellSince(turn), turn.wave});
    const bool proves = provesRecurringWork(view, turn, *policy->spec);
    settled.push_back({policy->id, proves ? policy->id : "", wellSince(turn), turn.wave, timeOf(turn)});
  }
  return settled;
}

}  // namespace draino::drain
