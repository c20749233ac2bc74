#include "reports/drain_plan.hpp"

#include "pods/availability.hpp"
#include "pods/misfits.hpp"
#include "pods/outages.hpp"

#include <fmt/format.h>

#include <map>

#include "claims/arbiter.hpp"
#include "pods/filters.hpp"
#include "pods/preparation.hpp"
#include "pods/preparations/handshake.hpp"
#include "pods/preparations/surge.hpp"
#include "schedule/capacity_check.hpp"

namespace draino::drain {

DrainPlan planPods(const NodeView& view, const Claim& claim) {
  DrainPlan plan{.skipped = claim.settings().skipDrain};
  // By namespace and name, the disruptions that earlier pods of this drain take.
  std::map<std::pair<std::string, std::string>, int> spent;
  std::vector<PodVerdict> verdicts = judgePods(view, claim);
  plan.outages = outagesOf(view, claim, verdicts, view.settings().allowPodPatch);
  for (PodVerdict& verdict : verdicts) {
    const model::Pod& pod = *verdict.pod;
    if (verdict.action == PodAction::Evict) {
      const PdbCheck check = view.pdbCheck(pod);
      const bool surges = preparations::surgesPastBudget(view, verdict, check);
      const std::string kept = whyWorkloadKeeps(view, verdict);
      const bool onlyWaits = !check.closed && onlyAwaitsReplacement(view, verdict);
      plan.refusedByBudget |= (!check.allows && !surges && !onlyWaits) || check.uncertain;
      plan.notSpared |= !kept.empty() && !onlyWaits;
      if (pod.deleteBy) {
        verdict.reason = "terminating already";
      } else if (surges) {
        verdict.reason = "surge: its replacement starts first";
      } else if (!check.allows) {
        verdict.reason = check.refusal;
        verdict.obstacle = check.obstacle();
      } else if (!kept.empty()) {
        verdict.reason = kept;
        verdict.obstacle = {Obstacle::Kind::Rollout};
      } else if (check.uncertain) {
        verdict.reason = "its namespace's PodDisruptionBudgets are too many or too large to try, and may refuse it";
      } else if (check.spends && ++spent[{pod.ns(), check.names[0]}] > check.openings) {
        verdict.reason =
            fmt::format("PodDisruptionBudget {} delays it until an earlier pod is replaced", check.names[0]);
      }
      const auto add = [&](const std::string& more) {
        verdict.reason += (verdict.reason.empty() || more.empty() ? "" : "; ") + more;
      };
      if (!pod.deleteBy && verdict.mayFinish())
        add("it has " + model::formatDuration(verdict.planned->timeToFinish) + " from the cordon to finish");
      if (!pod.deleteBy && verdict.isInGang()) add("its gang " + view.gangs().of(pod)->name + " restarts with it");
      if (!pod.deleteBy && verdict.workload.asks() && preparations::whyNoHandshake(view, verdict).empty()) {
        add("handshake: it is asked first, and has up to " + model::formatDuration(*verdict.workload.handshake));
      }
      if (!pod.deleteBy) add(skippedPreparations(view, verdict));
    }
    plan.pods.push_back(verdict.report());
  }
  return plan;
}

void judgeRoom(const NodeView& view, const Claim& claim, DrainPlan& plan) {
  const Misfit worst = view.node().ready() ? worstMisfit(view, claim, plan.placement) : Misfit::StaysPending;
  plan.needsRoom = worst == Misfit::HoldsNode;
  plan.needsNewNode = worst == Misfit::NeedsNewNode;
}

std::optional<DrainPlan> planDrain(const ServiceState& service, const std::string& node,
                                   const std::vector<capacity::Reservation>& taken) {
  if (service.cluster.node(node) == nullptr) return std::nullopt;
  const NodeView view(service, node);
  const Claims claims = readClaims(view);
  const Claim& claim = leadingClaim(claims);
  if (!claim) return std::nullopt;
  DrainPlan plan = planPods(view, claim);
  if (plan.skipped) return plan;
  const bool reserved = service.reservations.sources().contains(node) && view.progress().placement;
  plan.placement = reserved ? *view.progress().placement
                            : placeFor(service.reservations, node, claim, podsToMove(view, claim), taken);
  judgeRoom(view, claim, plan);
  return plan;
}

}  // namespace draino::drain
