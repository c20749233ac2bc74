// Keeps a node in service while its drain could not finish.
#pragma once

#include <fmt/format.h>

#include <vector>

#include "claims/actions.hpp"
#include "gates/gates.hpp"
#include "pods/filters.hpp"
#include "pods/outages.hpp"
#include "pods/under_action.hpp"

namespace draino::drain::gates {

inline std::optional<Hold> podsStay(const NodeView& view, const Claim& claim) {
  if (claim.settings().skipDrain) return std::nullopt;
  std::vector<PodReport> outsideWindow;
  const bool acts = !actionsOf(view, claim).actions.empty();
  std::vector<PodVerdict> verdicts = judgePods(view, claim);
  std::vector<PodReport> staying = pinnedBeyondSpare(view, verdicts);
  for (PodVerdict& verdict : verdicts) {
    if (acts && isProtectedInPlace(verdict) && verdict.limitText.empty())
      staying.push_back(*harmedByAction(view, *claim.policy, verdict.pod));
    if (!verdict.occupies || goesInTheEnd(verdict)) continue;
    if (verdict.action != PodAction::Evict) {
      staying.push_back(verdict.report());
    } else if (const std::optional<PdbCheck> check = view.overlappingBudgets(*verdict.pod)) {
      // One budget, however closed, may be an operator's that waits for the cordon.
      verdict.reason = check->refusal;
      staying.emplace_back(verdict.report()).obstacle = check->obstacle();
    } else if (const auto opening = verdict.workload.windows && !verdict.pod->deleteBy
                                        ? closedUntil(view, *verdict.workload.windows)
                                        : std::nullopt) {
      verdict.reason = "the next window of its workloads entry opens at " + model::formatTimestamp(*opening);
      outsideWindow.push_back(verdict.report());
    }
  }
  if (!staying.empty()) return Hold({Why::PodsStay, "the drain could not finish, as pods would stay"}, staying);
  if (!outsideWindow.empty()) return Hold({Why::WorkloadWindow, "pods may not be moved now"}, outsideWindow);
  return std::nullopt;
}

}  // namespace draino::drain::gates
