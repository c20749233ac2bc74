#include "turns/outcome.hpp"

#include <fmt/format.h>
#include <algorithm>

#include "turns/gang_turn.hpp"
#include "turns/waves.hpp"
#include "types/past_turns.hpp"

namespace draino::drain {
namespace {

/// Whether the work of a policy that goes after this one has nodes left, for which this one's still speak.
bool isAwaited(const ServiceView& view, const BoundPolicy& policy) {
  return std::ranges::any_of(view.actingPoliciesOf(policy.spec->ns), [&](const BoundPolicy* other) {
    return std::ranges::count(other->spec->after, policy.spec->name) > 0 &&
           view.hasNodesLeft({Count::PolicyNodesLeft, other->id});
  });
}

void noteCause(model::TurnRecord& turn, Lack lack) {
  turn.cause = lack.cause;
  turn.reason = std::move(lack.text);
  turn.pods = std::move(lack.pods);
}

}  // namespace

TurnOutcome outcomeOf(const model::TurnRecord& turn) {
  using enum model::TurnStage;
  if (turn.stage == Done) return turn.cause.empty() ? TurnOutcome::Done : TurnOutcome::Failed;
  if (turn.stage == Skipped) return turn.countsAsFailed() ? TurnOutcome::Failed : TurnOutcome::Skipped;
  return turn.stage == Failed ? TurnOutcome::Failed : TurnOutcome::Waiting;
}

void endTurn(const ServiceView& view, model::TurnRecord& turn, model::TurnStage stage) {
  turn.stage = stage;
  turn.endedAt = view.now().wall;
  turn.workloads.clear();
  // A failed node stays cordoned while its DaemonSets' pods are not back.
  if (stage != model::TurnStage::Failed) turn.daemonSets.clear();
}

void failTurn(const ServiceView& view, const std::string& id, model::TurnRecord& turn, const Concerned& concerned,
              Lack lack) {
  endTurn(view, turn, model::TurnStage::Failed);
  noteCause(turn, std::move(lack));
  const auto others = std::ranges::count_if(view.failuresOf(concerned.responsibleId),
                                            [&](const auto& each) { return !each.second.id.starts_with(id + '-'); });
  turn.halts = static_cast<std::size_t>(others) >= failuresAllowed(view, concerned.responsibleId) ||
               (turn.canary && restsOnCanary(view, concerned.responsibleId));
}

void failIfOverdue(const ServiceView& view, const std::string& id, model::TurnRecord& turn, const Concerned& concerned,
                   Lack lack) {
  const model::Duration timeout = settingsOf(view, concerned).settleTimeout;
  if (!lack.final) {
    const model::WallTime since = lack.cause == model::causes::kWorkload ? sinceLastAction(view, turn) : turn.since;
    if (lack.inDoubt || !view.passed(since + timeout)) return;
    lack.text = fmt::format("after {} (settleTimeout), {}", model::formatDuration(timeout), lack.text);
  }
  failTurn(view, id, turn, concerned, std::move(lack));
}

bool isWatched(const ServiceView& view, const model::TurnRecord& turn, const Concerned& concerned) {
  for (const BoundPolicy* policy : concerned.policies) {
    const std::string work = rollWork(*policy->spec);
    if (turnIsFor(turn, *policy->spec, work) &&
        (view.hasNodesLeft({Count::RollNodesLeft, startKey(policy->id, work)}) || isAwaited(view, *policy)))
      return true;
  }
  if (!turn.work.empty() && std::ranges::all_of(turn.work, isRollKey)) return false;
  const ClaimKind kind = model::isRequestPolicy(turn.policy) ? ClaimKind::Request : ClaimKind::Planned;
  const model::Duration soak = concerned.responsible != nullptr ? concerned.responsible->spec->soak : model::Duration();
  return !view.passed(turn.endedAt.value_or(turn.startedAt) + workOf(kind).watchedFor + soak) &&
         (view.hasNodesLeft({Count::PolicyNodesLeft, concerned.responsibleId}) ||
          (concerned.responsible != nullptr && isAwaited(view, *concerned.responsible)));
}

void watch(const ServiceView& view, const std::string& id, model::TurnRecord& turn, const Concerned& concerned,
           std::optional<Lack> unwell) {
  // A person has released the node as it was.
  if (turn.stage == model::TurnStage::Skipped && turn.excused) return;
  if (!unwell) {
    if (!turn.cause.empty()) {
      noteCause(turn, {});
      turn.since = view.now().wall;
    }
    turn.excused = false;
    return;
  }
  if (turn.cause.empty()) {
    if (!isWatched(view, turn, concerned)) return;
    turn.since = view.now().wall;
    // Any pod misses a probe now and then.
    unwell->final = ++turn.timesUnwell > 1 && unwell->cause == model::causes::kUnwell;
    noteCause(turn, {unwell->cause, "since its turn, " + unwell->text, unwell->pods});
    if (unwell->final) unwell->text = "for the second time since its turn, " + unwell->text;
  }
  failIfOverdue(view, id, turn, concerned, std::move(*unwell));
}

void takeExcuse(const ServiceView& view, const std::string& nodeUid, model::TurnRecord& turn,
                const Concerned& concerned) {
  if (turn.countsAsFailed() && view.rollControlOf(concerned.responsibleId).excused.contains(failureId(nodeUid, turn)))
    turn.excused = true;
}

bool hasSayOver(const std::string& policy, const model::TurnRecord& turn) {
  return tenantOf(policy).empty() || tenantOf(policy) == tenantOf(turn.policy);
}

}  // namespace draino::drain
