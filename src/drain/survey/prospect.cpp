#include <algorithm>

#include "gates/gates.hpp"
#include "phases/decision.hpp"
#include "pods/filters.hpp"
#include "reports/drain_plan.hpp"
#include "reports/reports.hpp"
#include "slots/capacity_check.hpp"
#include "survey/survey_state.hpp"

namespace draino::drain {
namespace {

/// The node's next decision and, if that takes the node, the one after it.
Prospect foresee(const NodeView& view) {
  const Decision decision = decide(view);
  Prospect prospect{reportOf(view.node(), view.record(), decision)};
  const bool claims = view.record() == nullptr && decision.takesSlot;
  prospect.startsDrain = decision.takesSlot && decision.takesSlot != SlotKind::Cordon;
  if (decision.reason.why == Why::Healthy && decision.triggers.pending) {
    const TriggerResult& pending = *decision.triggers.pending;
    prospect.report = {
        .name = view.node().name, .policy = pending.policy->id, .reason = {Why::TriggerPending, pending.pending}};
  }
  if (!claims) return prospect;
  const std::optional<Reason> hold = decision.policy->spec->skipDrain ? Reason{Why::CordonOnly, "skipDrain: cordoned"}
                                     : decision.planned               ? std::nullopt
                                                        : heldBy(view, *decision.policy, Step::StartDrain);
  prospect.cordons = !view.node().unschedulable;
  prospect.startsDrain = !hold;
  prospect.report.state = hold ? model::NodeState::Cordoned : model::NodeState::Draining;
  prospect.report.reason = hold.value_or(Reason{Why::Evicting, "evicting pods"});
  return prospect;
}

/// Of a node outside its grant, a tenant learns only what its own pods can tell.
Prospect foreseeOutsideGrant(const NodeView& view) {
  Prospect prospect{{.name = view.node().name, .reason = {Why::Evicting, "another policy is draining it"}}};
  if (isUnderway(view.state())) return prospect;
  if (view.tracked().supposed) {
    prospect.startsDrain = true;
    prospect.report.triggers = {"--node"};
  } else {
    const bool taken = view.record() != nullptr && view.state() != model::NodeState::Overridden;
    prospect.report.reason = {taken ? Why::CordonOnly : Why::Healthy, "another policy has cordoned it"};
  }
  return prospect;
}

/// Judged without the tenant's own rules, or it could guess the names and labels of its neighbours' pods.
std::size_t othersThatStay(const ServiceState& service, const std::string& ns, const std::string& node) {
  TrackedNode tracked = *service.cluster.node(node);
  std::erase_if(tracked.policies, [&](const BoundPolicy* policy) { return policy->spec->ns == ns; });
  const Supposition withoutTenant{&tracked, &service.nodes.at(node)};
  Wakeups unused;
  const NodeView view = NodeView(service, node, unused).supposing(withoutTenant);
  std::size_t judged = 0;
  return static_cast<std::size_t>(std::ranges::count_if(view.pods(), [&](const PodPtr& pod) {
    if (pod->ns() == ns || ++judged > kMostSurveyedPods) return false;
    const PodVerdict verdict = judgePod(view, service.cluster.standIn(), pod, Purpose::Drain);
    return verdict.occupies && verdict.action != PodAction::Evict;
  }));
}

DrainPlan planForTenant(const SurveyedNode& node, const BoundPolicy& drainer, const capacity::Audience& audience) {
  DrainPlan plan = planPods(node.view(), drainer);
  plan.placement = node.place(podsToMove(node.view(), drainer));
  plan.placement.destinations.clear();
  for (PodReport& pod : plan.pods) {
    if (pod.quotesNeighbour) pod.reason = kProtectedByNeighbour;
  }
  for (capacity::PodPlacement& placed : plan.placement.pods) {
    if (!audience.seesNode(placed.destination)) placed.destination.clear();
    if (!placed.shortfall) continue;
    std::string& reason = std::ranges::find(plan.pods, placed.pod->name, &PodReport::name)->reason;
    reason += (reason.empty() ? "" : "; ") + node.describeShortfall(placed);
    placed.shortfall.reset();
  }
  return plan;
}

}  // namespace

std::optional<Prospect> prospectOf(const ServiceState& service, SurveyState& survey, const std::string& node) {
  const SurveyedNode surveyed(service, survey, node);
  const NodeView& view = surveyed.view();
  const capacity::Audience audience = audienceOf(service.cluster, survey.ns);
  const bool granted = audience.seesNode(node);
  const bool supposed = view.tracked().supposed;
  Prospect prospect;
  if (!granted) {
    prospect = foreseeOutsideGrant(view);
  } else {
    prospect = survey.supposed.contains(node) || survey.tried ? foresee(view) : Prospect{*nodeReport(service, node)};
  }
  NodeReport& report = prospect.report;
  const auto isOwn = [&](const std::string& policy) { return tenantOf(policy) == survey.ns; };
  std::erase_if(report.triggered, std::not_fn(isOwn));
  const bool takenWithItsPods = view.record() != nullptr && !view.pods().empty();
  if (report.reason.why == Why::Healthy) return std::nullopt;
  if (!supposed && !takenWithItsPods && !isOwn(report.policy) && report.triggered.empty()) return std::nullopt;

  const BoundPolicy& drainer = surveyed.drainer();
  const bool begun = isOfKind(report.reason.why, {ReasonKind::Drain}) && !prospect.startsDrain;
  const bool toCome =
      !granted || prospect.startsDrain || isWaiting(report.reason.why) || report.reason.why == Why::DryRun;
  if ((begun || toCome) && !drainer.spec->skipDrain) {
    prospect.drain = planForTenant(surveyed, drainer, audience);
    prospect.drain->otherPodsStaying = granted ? othersThatStay(service, survey.ns, node) : 0;
    prospect.waitsForRoom = !begun && drainer.spec->needsRoom(report.planned) && view.node().ready();
    if (prospect.waitsForRoom && prospect.drain->placement.verdict() != capacity::Verdict::Yes &&
        std::exchange(prospect.startsDrain, false)) {
      const bool staysInService = report.planned && view.record() == nullptr;
      report.state = staysInService ? std::nullopt : std::optional(model::NodeState::Cordoned);
      prospect.cordons &= !staysInService;
      report.reason = lackOfRoom(report.planned);
    }
  }
  if (report.policy != kStandInId) censor(service.cluster, survey.ns, report);
  report.reason.text = report.describe(survey.ns);
  report.pods.clear();
  return prospect;
}

}  // namespace draino::drain
