// A planned drain that cannot end gives up its turn, so that one stuck pod costs only its own node.
#pragma once

#include <algorithm>
#include <vector>

#include "claims/actions.hpp"
#include "draino/model/text.hpp"
#include "phases/states/released.hpp"
#include "pods/remaining_pods.hpp"
#include "pods/under_action.hpp"
#include "turns/gang_turn.hpp"
#include "turns/review.hpp"
#include "types/past_turns.hpp"
#include "types/pod_kinds.hpp"

namespace draino::drain::phases {

/// What keeps the node from its action, or from being empty, and will not go by itself. Empty if the drain goes on.
inline std::vector<PodReport> podsThatAreStuck(const NodeView& view, const Claim& owner) {
  if (view.state() == model::NodeState::Drained) {
    std::vector<PodReport> kept;
    if (actionsOf(view, owner).actions.empty()) return kept;
    for (const PodVerdict& verdict : judgePods(view, owner)) {
      if (isProtectedInPlace(verdict) && verdict.action == PodAction::Leave) kept.push_back(verdict.report());
    }
    return kept;
  }
  RemainingPods pods = remainingPods(view, owner);
  if (view.state() == model::NodeState::Blocked) return pods.lingering;
  const bool anyStays = std::ranges::count(pods.staying, PodAction::Leave, &PodReport::action) > 0;
  return pods.lingering.empty() && anyStays ? pods.staying : std::vector<PodReport>();
}

inline void postpone(const NodeView& view, const std::vector<PodReport>& pods, model::TurnRecord& turn) {
  constexpr std::size_t kMostStoredPods = 10;
  const auto stays = [](const PodPtr& pod) { return occupiesNode(*pod) && !pod->deleteBy; };
  // It may be stuck just because the pods that it has moved fail on a patched node.
  std::map<std::string, int> awaited = workloadsLeftShort(view, turn);
  endTurn(view, turn, model::TurnStage::Postponed);
  turn.workloads = std::move(awaited);
  forgetGangsThatStay(view, turn);
  turn.since = view.now().wall;
  turn.podsMoved = std::max(0, turn.podsMoved - static_cast<int>(std::ranges::count_if(view.pods(), stays)));
  turn.timesPostponed = std::min(turn.timesPostponed, 1000) + 1;
  for (const PodReport& pod : pods) {
    // The gate podsStay tells of a pod that stays, for as long as it does.
    if (pod.action != PodAction::Evict || !pod.obstacle || turn.pods.size() == kMostStoredPods) continue;
    turn.pods.push_back({pod.ns, pod.name, model::printable(pod.reason, 300),
                         std::string(infoOf(pod.obstacle.kind)->word), pod.obstacle.budget});
  }
}

inline bool mayGiveUpTurn(const NodeView& view, const Claim& owner) {
  return owner.fires() && owner.work().givesNodeBack && !view.record()->repair;
}

inline std::optional<Decision> giveUpTurn(const NodeView& view, const Claims& claims, std::string why,
                                          std::vector<PodReport> pods) {
  Decision decision{claims.owner, {Why::Postponed, std::move(why)}, releasePatch(view)};
  // Whoever else wants the node out of service keeps it so.
  std::vector<const Claim*> successors = successorsIn(claims);
  for (const Claim& fault : claims.faults) {
    if (fault.kept) successors.push_back(&fault);
  }
  if (std::optional<Decision> passed = passOn(view, successors)) {
    decision = std::move(*passed);
  } else if (!view.record()->quarantinedFor.empty()) {
    return std::nullopt;
  }
  model::Turns& turns = decision.patch->turns.emplace(turnsOf(view, claims));
  postpone(view, pods, *turnOfRecord(turns, *view.record()));
  decision.pods = std::move(pods);
  return decision;
}

/// A gang that has left would land on the node again, and the node could then not have its turn at all.
inline bool isKeptForGang(const NodeView& view, const Claim& owner) {
  constexpr int kMostTries = 3;
  const model::Record& record = *view.record();
  const model::TurnRecord* turn = turnOfRecord(view.node().maintenance.turns, record);
  return view.state() == model::NodeState::Blocked && turn != nullptr && !turn->gangs.empty() &&
         record.timesBlocked < kMostTries &&
         !view.passed(view.tracked().stateSince.steady + owner.settings().settleTimeout);
}

inline std::optional<Decision> stuck(const NodeView& view, const Claims& claims) {
  if (!mayGiveUpTurn(view, claims.owner) || isKeptForGang(view, claims.owner)) return std::nullopt;
  std::vector<PodReport> pods = podsThatAreStuck(view, claims.owner);
  if (pods.empty()) return std::nullopt;
  return giveUpTurn(view, claims, "the drain is stuck, and gives up its turn", std::move(pods));
}

}  // namespace draino::drain::phases
