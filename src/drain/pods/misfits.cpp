#include "pods/misfits.hpp"

#include <algorithm>

#include "pods/availability.hpp"
#include "pods/preparations/surge.hpp"

namespace draino::drain {

Misfit Misfits::judge(const PodVerdict& verdict, bool surges) {
  const model::Pod& pod = *verdict.pod;
  if (verdict.planned->capacityCheck == policy::CapacityCheck::Require) return Misfit::HoldsNode;
  if (surges) return Misfit::NeedsNewNode;
  const bool checks = verdict.planned->capacityCheck == policy::CapacityCheck::Prefer;
  const Misfit ifNoneIsLeft = checks ? Misfit::HoldsNode : Misfit::StaysPending;
  if (!keepsWorkloadUp(verdict)) {
    // A pod that is not Ready leaves its workload as it is. A Job's pod is work that would be lost.
    const bool isReplica = !pod.shape->controllerKind.empty() && pod.shape->controllerKind != "Job";
    return isReplica ? Misfit::StaysPending : ifNoneIsLeft;
  }
  const Availability workload = availabilityOf(view_, verdict);
  const PdbCheck check = view_.pdbCheck(pod);
  if (workload.expected <= 1 || (check.names.empty() && workload.spare() <= 0)) return ifNoneIsLeft;
  // A budget that is closed may open on the cordon.
  const int spare =
      check.names.empty() ? workload.spare() : std::max(check.mostMissing - (workload.wanted - workload.expected), 1);
  const int pending = ++pending_[workloadKey(pod)];
  return pending <= std::min(spare, workload.expected - 1) ? Misfit::StaysPending : Misfit::NeedsNewNode;
}

Misfit worstMisfit(const NodeView& view, const Claim& claim, const capacity::Placement& placement) {
  // The nodes of a gang give up such pods one after another.
  std::map<std::string, NodeView> views{{view.node().name, view}};
  std::map<std::string, Misfits> misfits;
  Misfit worst = Misfit::StaysPending;
  for (const capacity::PodPlacement& placed : placement.pods) {
    if (!isMisfit(placed)) continue;
    if (claim.work().urgent) return claim.needsRoom() ? Misfit::HoldsNode : Misfit::StaysPending;
    // It is another drain's, which counts on this node's room.
    const std::string& node = placed.pod->node;
    if (node != view.node().name && !std::ranges::binary_search(claim.turn.nodes(), node))
      return claim.needsRoom() ? Misfit::HoldsNode : worst;
    const NodeView& own =
        views.contains(node) ? views.at(node) : views.emplace(node, view.of(node).value_or(view)).first->second;
    const PodVerdict verdict = judgePod(own, claim, placed.pod);
    if (verdict.action != PodAction::Evict && claim.needsRoom()) return Misfit::HoldsNode;
    worst = std::max(
        worst, misfits.try_emplace(node, own).first->second.judge(verdict, preparations::willSurge(own, verdict)));
  }
  return worst;
}

}  // namespace draino::drain
