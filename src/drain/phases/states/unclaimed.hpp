// A node that has no record of this installation's: the first claim that may take it does.
#pragma once

#include <fmt/format.h>

#include "claims/arbiter.hpp"
#include "draino/model/text.hpp"
#include "phases/patches.hpp"
#include "phases/states/settling.hpp"
#include "pods/filters.hpp"
#include "pods/preparations/surge.hpp"

namespace draino::drain::phases {

inline void addClosedBudgets(const NodeView& view, Decision& decision) {
  for (PodVerdict& verdict : judgePods(view, decision.claim)) {
    const PdbCheck check = view.pdbTerms(*verdict.pod);
    if (verdict.action != PodAction::Evict || !check.closed || preparations::surgesPastBudget(view, verdict, check))
      continue;
    verdict.reason = check.refusal;
    decision.pods.push_back(verdict.report());
  }
  if (!decision.pods.empty()) decision.reason.text += "; it would be blocked, unless the cordon opens a budget";
}

/// Puts the claim's own writes to the gates. A dry run takes no drain slot, so only its cordons meet the limits.
inline Decision dryRunOf(const NodeView& view, const Claim& claim) {
  const model::NodePatch take = takePatch(view, claim);
  const bool urgent = claim.work().urgent;
  const bool drains = !claim.settings().skipDrain;
  const char* verb = !drains ? "cordon" : urgent ? "cordon and drain" : "drain";
  Decision decision{
      claim,
      {Why::DryRun, fmt::format("dryRun: would {}{} for {}", verb, urgent ? "" : ", in its turn,", claim.firedText())}};
  std::optional<Hold> hold = urgent ? heldBy(view, claim, take) : heldByGate(view, claim, effectsOf(nullptr, take));
  const char* subject = !urgent ? "it" : hold ? "the cordon" : "the drain";
  decision.wouldCordon = urgent && !hold && take.unschedulable;
  if (urgent && drains && !hold) {
    const model::NodePatch drain = drainPatch(view, claim, {.record = take.record});
    hold = heldByGate(view, claim, effectsOf(take.record.get(), drain));
  }
  if (!hold && !urgent && drains) addClosedBudgets(view, decision);
  if (!hold) return decision;
  decision.reason.text += fmt::format("; {} would be held: {}", subject, hold->reason.text);
  decision.pods = std::move(hold->pods);
  return decision;
}

inline Reason reasonToTake(const Claim& claim, const model::Record& record) {
  if (!claim.fires()) return {Why::Writing, "adopts the cordon that the old draino left"};
  if (isDraining(record.state)) return {Why::Evicting, "draining for " + claim.firedText()};
  return {Why::Writing, "triggered by " + claim.firedText()};
}

inline std::optional<Decision> unclaimed(const NodeView& view, const Claims& claims) {
  if (std::optional<Reason> reason = handsOff(view)) {
    const Claim& leading = leadingClaim(claims);
    return Decision{leading && leading.policy->acts() ? leading : Claim(), std::move(*reason)};
  }
  std::optional<Decision> waiting;
  for (const Claim* contender : contendersFor(view, claims)) {
    const Claim& claim = *contender;
    model::NodePatch patch = takePatch(view, claim);
    std::optional<Hold> hold = heldBy(view, claim, patch);
    if (!hold) return Decision{claim, reasonToTake(claim, *patch.record), std::move(patch)};
    // Whoever has asked for the node is waiting to read why it is held.
    if (!waiting || claim.kind == ClaimKind::Request) waiting = held(claim, std::move(*hold));
  }
  if (waiting && waiting->reason.why != Why::Unsettled) return waiting;
  if (std::optional<Decision> turn = afterUncordon(view, claims)) return turn;
  if (waiting) return waiting;
  if (claims.dryRun) return dryRunOf(view, claims.dryRun);
  if (const std::string& error = view.node().maintenance.requestError; !error.empty()) {
    return Decision{.reason = {Why::DamagedRequest, "draino/request cannot be read: " + model::printable(error)}};
  }
  if (!claims.noticeError.empty()) return Decision{.reason = {Why::DamagedDeadline, claims.noticeError}};
  return Decision{.reason = {Why::Healthy, "no trigger fires"}};
}

}  // namespace draino::drain::phases
