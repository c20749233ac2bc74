// A node whose action has worked stays cordoned until it is well, with its DaemonSets' pods.
#pragma once

#include "draino/model/text.hpp"
#include "phases/decision.hpp"
#include "turns/review.hpp"
#include "types/past_turns.hpp"

namespace draino::drain::phases {

inline Decision aboutTurn(const Claim& claim, const model::TurnRecord& turn, Reason reason,
                          const std::vector<model::TurnPod>& pods) {
  return {.claim = claim, .reason = std::move(reason), .pods = reportsOf(pods), .turnOf = turn.policy};
}

inline Decision turnFailed(const Claim& claim, const model::TurnRecord& turn) {
  const char* words = turn.stage == model::TurnStage::Failed ? "its turn has failed: " : "its turn counts as failed: ";
  return aboutTurn(claim, turn, {Why::TurnFailed, words + model::printable(turn.reason, 600)}, turn.pods);
}

inline Decision stillSettling(const Claim& claim, const model::TurnRecord& turn, const Lack& lack) {
  return aboutTurn(claim, turn, {Why::Settling, "its turn has yet to settle, as " + lack.text}, lack.pods);
}

inline std::optional<Decision> settling(const NodeView& view, const Claims& claims) {
  // A fault is served at once. The turn goes on without the record.
  if (!view.record()->planned || claims.ownFault == Signal::Firing) return std::nullopt;
  const model::Turns turns = currentTurns(view, claims);
  const model::TurnRecord* turn = turnOfRecord(turns, *view.record());
  if (turn == nullptr || !turn->workedAt) return std::nullopt;
  const std::optional<Lack> lack = lackOnNode(view, claims, *turn);
  if (turn->stage != model::TurnStage::Failed)
    return lack ? std::optional(stillSettling(claims.owner, *turn, *lack)) : std::nullopt;
  return lack || !turn->excused ? std::optional(turnFailed(claims.owner, *turn)) : std::nullopt;
}

/// What there is to say of the turns of a node that has no record.
inline std::optional<Decision> afterUncordon(const NodeView& view, const Claims& claims) {
  for (const model::TurnRecord& turn : currentTurns(view, claims)) {
    if (!isOwn(view, turn)) continue;
    if (turn.countsAsFailed()) return turnFailed({}, turn);
    if (turn.stage == model::TurnStage::Acting)
      return stillSettling({}, turn, {{}, "someone has uncordoned it, and its action has yet to work"});
    if (const auto lack = turn.isOpen() ? lackAfterUncordon(view, claims, turn) : std::nullopt)
      return stillSettling({}, turn, *lack);
  }
  return std::nullopt;
}

}  // namespace draino::drain::phases
