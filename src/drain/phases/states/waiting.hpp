// What ends a drain's wait for jobs or for a gang, before its time.
#pragma once

#include "phases/states/cordoned.hpp"
#include "phases/states/stuck.hpp"

namespace draino::drain::phases {

/// A fault is served at once. Where its own drain cannot start, the planned one goes on without its waits.
inline std::optional<Decision> faultEndsWait(const NodeView& view, const Claims& claims) {
  if (!view.record()->awaitsJobs && view.record()->gangTurn.empty()) return std::nullopt;
  for (const Claim* claim : contendersFor(view, claims)) {
    if (claim->kind != ClaimKind::Fault) break;
    if (claim->settings().skipDrain || lacksRoom(view, *claim)) continue;
    Decision decision{*claim,
                      {Why::Evicting, "draining for " + claim->firedText()},
                      drainPatch(view, *claim, transferPatch(view, *claim))};
    if (!heldBy(view, *claim, *decision.patch)) return decision;
  }
  return std::nullopt;
}

/// The node goes back into service, with its gang still running.
inline std::optional<Decision> gangStays(const NodeView& view, const Claims& claims) {
  const model::Record& record = *view.record();
  const GangNode* node = view.gangNode(record.policy);
  if (node == nullptr || !mayGiveUpTurn(view, claims.owner) || view.drainsForFault()) return std::nullopt;
  if (record.gangTurn.empty())
    return giveUpTurn(view, claims, "a gang has landed on it, so it goes later, with that", {});
  const GangPlanPtr plan = view.gangPlan(record.policy);
  const auto stays = [&](const std::string& gang) { return !plan->leaving.contains(gang); };
  if (!plan || !plan->hold || std::ranges::none_of(node->gangs, stays)) return std::nullopt;
  return giveUpTurn(view, claims, "its gang gives up its turn: " + plan->hold->reason.text, plan->hold->pods);
}

}  // namespace draino::drain::phases
