#include <algorithm>

#include "phases/decision.hpp"
#include "pods/filters.hpp"
#include "preview/previewed_node.hpp"
#include "reports/drain_plan.hpp"
#include "reports/reports.hpp"
#include "turns/review.hpp"

namespace draino::drain {
namespace {

/// Decides about a copy of the node, and writes the decision to the copy, until its drain starts or it must wait.
NodePreview foresee(const PreviewedNode& previewed) {
  TrackedNode copy = previewed.view().tracked();
  const NodeView view = previewed.viewOf(copy);
  if (const Claims claims = readClaims(view); !needsDecision(view, claims, currentTurns(view, claims)))
    return {reportOfIdleNode(view, claims)};
  NodePreview result;
  Decision decision = decide(view);
  while (!result.startsDrain && decision.effects.hasAny({Effect::Take, Effect::DrainSlot})) {
    auto node = std::make_shared<model::Node>(*copy.node);
    decision.patch->applyTo(*node);
    copy.observe(std::move(node), true, false, view.now());
    result.cordons |= decision.effects.has(Effect::Cordon);
    result.startsDrain = decision.effects.hasAny({Effect::DrainSlot, Effect::Drain});
    if (!result.startsDrain) decision = decide(view);
  }
  result.report = reportOf(view.node(), view.record(), decision);
  return result;
}

/// Of a node outside its grant, a tenant learns only what its own pods can tell.
NodePreview foreseeOutsideGrant(const NodeView& view) {
  NodePreview result{{.name = view.node().name, .reason = {Why::Evicting, "another policy is draining it"}}};
  if (isUnderway(view.state())) return result;
  if (view.tracked().supposed) {
    result.startsDrain = true;
    result.report.triggers = {"--node"};
  } else {
    const bool taken = view.record() != nullptr && view.state() != model::NodeState::Overridden;
    result.report.reason = {taken ? Why::CordonOnly : Why::Healthy, "another policy has cordoned it"};
  }
  return result;
}

/// Judged without the tenant's own rules, or it could guess the names and labels of its neighbours' pods.
std::size_t othersThatStay(const ServiceState& service, const std::string& ns, const std::string& node) {
  TrackedNode tracked = *service.cluster.node(node);
  std::erase_if(tracked.policies, [&](const BoundPolicy* policy) { return policy->spec->ns == ns; });
  const Assumptions withoutTenant{&tracked, &service.nodes.at(node)};
  const NodeView view = NodeView(service, node).assuming(withoutTenant);
  std::size_t judged = 0;
  return static_cast<std::size_t>(std::ranges::count_if(view.pods(), [&](const PodPtr& pod) {
    if (pod->ns() == ns || ++judged > kMostPreviewedPods) return false;
    const PodVerdict verdict = judgePod(view, service.cluster.standIn(), pod, Purpose::Drain);
    return verdict.occupies && verdict.action != PodAction::Evict;
  }));
}

DrainPlan planForTenant(const PreviewedNode& node, const Claim& claim, const capacity::Audience& audience) {
  DrainPlan plan = planPods(node.view(), claim);
  plan.placement = node.place(podsToMove(node.view(), claim));
  judgeRoom(node.view(), claim, plan);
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

std::optional<NodePreview> previewForTenant(const ServiceState& service, PreviewState& preview,
                                            const std::string& node) {
  const PreviewedNode previewed(service, preview, node);
  const NodeView& view = previewed.view();
  const capacity::Audience audience = audienceOf(service.cluster, preview.ns);
  const bool granted = audience.seesNode(node);
  const bool supposed = view.tracked().supposed;
  NodePreview result;
  if (!granted) {
    result = foreseeOutsideGrant(view);
  } else {
    result =
        preview.supposed.contains(node) || preview.tried ? foresee(previewed) : NodePreview{*nodeReport(service, node)};
  }
  NodeReport& report = result.report;
  const auto isOwn = [&](const std::string& policy) { return tenantOf(policy) == preview.ns; };
  std::erase_if(report.triggered, std::not_fn(isOwn));
  const bool takenWithItsPods = view.record() != nullptr && !view.pods().empty();
  if (report.reason.why == Why::Healthy) return std::nullopt;
  if (!supposed && !takenWithItsPods && !isOwn(report.policy) && report.triggered.empty()) return std::nullopt;

  const Claim claim = previewed.claim();
  const bool begun = isOfKind(report.reason.why, {ReasonKind::Drain}) && !result.startsDrain;
  const bool toCome =
      !granted || result.startsDrain || isWaiting(report.reason.why) || report.reason.why == Why::DryRun;
  if ((begun || toCome) && !claim.settings().skipDrain) {
    result.drain = planForTenant(previewed, claim, audience);
    result.drain->otherPodsStaying = granted ? othersThatStay(service, preview.ns, node) : 0;
    if (result.drain->needsRoom && std::exchange(result.startsDrain, false)) {
      const bool staysInService = !claim.work().urgent && view.record() == nullptr;
      report.state = staysInService ? std::nullopt : std::optional(model::NodeState::Cordoned);
      result.cordons &= !staysInService;
      report.reason = lackOfRoom(claim);
    }
  }
  if (report.policy != kStandInId) censor(service.cluster, preview.ns, report);
  report.reason.text = report.describe(preview.ns);
  report.pods.clear();
  return result;
}

}  // namespace draino::drain
