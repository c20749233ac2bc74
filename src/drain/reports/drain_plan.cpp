#include "reports/drain_plan.hpp"

#include <fmt/format.h>

#include <map>

#include "pods/filters.hpp"
#include "pods/steps.hpp"
#include "pods/steps/handshake.hpp"
#include "pods/steps/surge.hpp"

namespace draino::drain {

const BoundPolicy* policyToPlan(const Triggers& triggers) {
  if (triggers.owner) return triggers.owner->policy;
  if (!triggers.firing.empty()) return triggers.firing.front().policy;
  if (!triggers.planned.empty()) return triggers.planned.front().policy;
  return triggers.firingDryRun ? triggers.firingDryRun->policy : nullptr;
}

DrainPlan planPods(const NodeView& view, const BoundPolicy& owner) {
  DrainPlan plan;
  // By namespace and name, the disruptions that earlier pods of this drain take.
  std::map<std::pair<std::string, std::string>, int> spent;
  for (PodVerdict& verdict : judgePods(view, owner)) {
    const model::Pod& pod = *verdict.pod;
    Obstacle obstacle = verdict.obstacle();
    if (verdict.action == PodAction::Evict) {
      const PdbCheck check = view.pdbCheck(pod);
      const bool surges = surgesPastBudget(view, verdict, check);
      plan.refusedByBudget |= (!check.allows && !surges) || check.uncertain;
      if (pod.deleteBy) {
        verdict.reason = "terminating already";
      } else if (surges) {
        verdict.reason = "surge: its replacement starts first";
      } else if (!check.allows) {
        verdict.reason = check.refusal;
        obstacle = check.obstacle();
      } else if (check.uncertain) {
        verdict.reason = "its namespace's PodDisruptionBudgets are too many or too large to try, and may refuse it";
      } else if (check.spends && ++spent[{pod.ns(), check.names[0]}] > check.openings) {
        verdict.reason =
            fmt::format("PodDisruptionBudget {} delays it until an earlier pod is replaced", check.names[0]);
      }
      const auto add = [&](const std::string& more) {
        verdict.reason += (verdict.reason.empty() || more.empty() ? "" : "; ") + more;
      };
      if (!pod.deleteBy && verdict.workload.asks() && steps::whyNoHandshake(view, verdict).empty()) {
        add("handshake: it is asked first, and has up to " + model::formatDuration(*verdict.workload.handshake));
      }
      if (!pod.deleteBy) add(skippedSteps(view, verdict));
    }
    plan.pods.emplace_back(verdict.report()).obstacle = std::move(obstacle);
  }
  return plan;
}

bool surgesPastBudget(const NodeView& view, const PodVerdict& verdict, const PdbCheck& check) {
  // A surge opens one budget, but Kubernetes evicts no pod that is under two.
  return check.names.size() < 2 && steps::willSurge(view, verdict);
}

std::optional<DrainPlan> planDrain(const ServiceState& service, const std::string& node,
                                   const std::vector<capacity::Reservation>& taken) {
  if (service.cluster.node(node) == nullptr) return std::nullopt;
  Wakeups unused;
  const NodeView view(service, node, unused);
  const BoundPolicy* owner = policyToPlan(readTriggers(view));
  if (owner == nullptr) return std::nullopt;
  DrainPlan plan = planPods(view, *owner);
  const bool reserved = service.reservations.sources().contains(node) && view.progress().placement;
  if (reserved) {
    plan.placement = *view.progress().placement;
  } else if (view.hasProgress() && view.progress().report.planned) {
    plan.placement = service.reservations.placePlanned(node, podsToMove(view, *owner));
  } else {
    plan.placement = service.reservations.place(node, podsToMove(view, *owner), false, taken);
  }
  return plan;
}

}  // namespace draino::drain
