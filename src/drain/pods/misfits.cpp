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
  Misfits misfits(view);
  Misfit worst = Misfit::StaysPending;
  for (const capacity::PodPlacement& placed : placement.pods) {
    if (!isMisfit(placed)) continue;
    if (claim.work().urgent) return claim.needsRoom() ? Misfit::HoldsNode : Misfit::StaysPending;
    // It is another drain's, which counts on this node's room.
    if (placed.pod->node != view.node().name) return claim.needsRoom() ? Misfit::HoldsNode : worst;
    const PodVerdict verdict = judgePod(view, claim, placed.pod);
    if (verdict.action != PodAction::Evict && claim.needsRoom()) return Misfit::HoldsNode;
    worst = std::max(worst, misfits.judge(verdict, preparations::willSurge(view, verdict)));
  }
  return worst;
}

}  // namespace draino::drain
