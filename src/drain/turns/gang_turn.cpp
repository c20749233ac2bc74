#include "turns/gang_turn.hpp"

#include <algorithm>
#include "turns/review.hpp"

namespace draino::drain {

namespace {

// More than share one node as a rule, and few enough that the annotation stays small.
constexpr std::size_t kMostGangsOfTurn = 16;

}  // namespace

std::optional<Lack> lackOfOtherNodes(const ServiceView& view, const model::TurnRecord& turn) {
  if (turn.gangTurn.empty() || !view.gangTurns(turn.gangTurn).progressOf(turn.gangTurn).anyPending) return std::nullopt;
  return Lack{.cause = model::causes::kWorkload, .text = "another node of its gang is not back", .inDoubt = true};
}

model::WallTime sinceLastAction(const ServiceView& view, const model::TurnRecord& turn) {
  if (turn.gangTurn.empty()) return turn.since;
  return std::max(turn.since, view.gangTurns(turn.gangTurn).progressOf(turn.gangTurn).since);
}

bool isPending(const NodeView& view, const Claims& claims, const model::TurnRecord& turn) {
  using enum model::TurnStage;
  // A node that is left alone may never get on, and must not keep the others open.
  if (view.node().ignored) return false;
  return turn.stage == Settling ? lackOnNode(view, claims, turn).has_value()
                                : turn.stage == Taken || turn.stage == Acting;
}

GangTurnPart partOf(const std::string& node, const model::TurnRecord& turn, bool pending) {
  // The time of a turn that has ended is that of its watch.
  const model::WallTime since = turn.isOpen() ? turn.since : turn.workedAt.value_or(turn.startedAt);
  std::vector<std::string> work = turn.work.empty() ? std::vector{turn.policy} : turn.work;
  return {turn.gangTurn, node, pending, turn.isOpen(), turn.countsAsFailed(), since, std::move(work), turn.gangs};
}

std::vector<GangTurnPart> partsOf(const NodeView& view, const Claims& claims, const model::Turns& turns) {
  std::vector<GangTurnPart> parts;
  for (const model::TurnRecord& turn : turns) {
    if (!turn.gangTurn.empty() && isOwn(view, turn))
      parts.push_back(partOf(view.node().name, turn, isPending(view, claims, turn)));
  }
  return parts;
}

void noteGangs(const NodeView& view, model::TurnRecord& turn) {
  const GangPlanPtr plan = turn.gangTurn.empty() ? nullptr : view.gangPlan(turn.policy);
  if (!plan || plan->leaving.empty()) return;
  for (const PodPtr& pod : view.pods()) {
    const Gang* gang = view.gangs().of(*pod);
    if (gang != nullptr && plan->leaving.contains(gang->key) && turn.gangs.size() < kMostGangsOfTurn)
      turn.gangs[gang->key] = gang->name;
  }
}

void forgetGangsThatStay(const NodeView& view, model::TurnRecord& turn) {
  for (const PodPtr& pod : view.pods()) {
    if (const Gang* gang = view.gangs().of(*pod); gang != nullptr && !pod->deleteBy) turn.gangs.erase(gang->key);
  }
}

}  // namespace draino::drain
