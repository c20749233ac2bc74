// Holds a node for what became of its last turn.
#pragma once

#include <algorithm>
#include <vector>

#include "gates/gates.hpp"
#include "pods/filters.hpp"
#include "pods/preparation.hpp"
#include "pods/preparations/surge.hpp"
#include "turns/review.hpp"

namespace draino::drain::gates {

inline constexpr model::Duration kFirstPostponement = std::chrono::minutes(1);
inline constexpr model::Duration kLongestPostponement = std::chrono::hours(1);

/// No node has two turns at once. But no tenant's turn holds the platform's, and none an admin's request.
inline std::optional<Hold> unsettled(const NodeView& view, const Claim& claim) {
  if (claim.onlyDrainsOnRequest() || (claim.isAdmins() && claim.kind == ClaimKind::Request)) return std::nullopt;
  const auto holds = [&](const model::TurnRecord& turn) {
    // A node whose drain has failed by what it moved is due as before, once that is excused.
    const bool pending =
        turn.isOpen() || (turn.countsAsFailed() && !turn.hasBeenHad() && turn.policy == claim.policy->id);
    return pending && (!claim.isAdmins() || tenantOf(turn.policy).empty()) && isOwn(view, turn);
  };
  if (std::ranges::none_of(view.node().maintenance.turns, holds)) return std::nullopt;
  return Reason{Why::Unsettled, "the node's last turn has not settled"};
}

/// Null unless the policy's drain of the node was stuck when it was last tried.
inline const model::TurnRecord* postponedTurn(const model::Node& node, const std::string& policy) {
  const model::Turns& turns = node.maintenance.turns;
  const auto found = std::find_if(turns.rbegin(), turns.rend(), [&](const model::TurnRecord& turn) {
    return turn.stage == model::TurnStage::Postponed && turn.policy == policy;
  });
  return found == turns.rend() ? nullptr : &*found;
}

/// The node is tried again with back-off, or as soon as nothing is left that kept it.
inline std::optional<Hold> postponed(const NodeView& view, const Claim& claim) {
  const model::TurnRecord* turn = postponedTurn(view.node(), claim.policy->id);
  if (turn == nullptr) return std::nullopt;
  std::vector<PodReport> pods = reportsOf(turn->pods);
  std::erase_if(pods, [&](const PodReport& kept) {
    const auto found = std::ranges::find_if(
        view.pods(), [&](const PodPtr& pod) { return pod->name == kept.name && pod->ns() == kept.ns; });
    if (found == view.pods().end()) return true;
    if (kept.obstacle.kind == Obstacle::Kind::Rollout)
      return whyWorkloadKeeps(view, judgePod(view, claim, *found)).empty();
    return kept.obstacle.kind == Obstacle::Kind::Budget &&
           (view.pdbCheck(**found).allows || preparations::willSurge(view, judgePod(view, claim, *found)));
  });
  // Each try holds a slot and moves pods, so what clears only in between must not set off one after another.
  const int doublings = turn->timesPostponed - (pods.empty() ? 3 : 1);
  if (doublings < 0) return std::nullopt;
  const model::Duration wait = doubled(kFirstPostponement, doublings, kLongestPostponement);
  const model::WallTime due = turn->endedAt.value_or(turn->startedAt) + wait;
  if (view.passed(due)) return std::nullopt;
  return Hold({Why::Postponed, "its drain was stuck, and is tried again at " + model::formatTimestamp(due)},
              std::move(pods));
}

}  // namespace draino::drain::gates
