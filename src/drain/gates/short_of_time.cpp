#include "gates/short_of_time.hpp"

#include <algorithm>
#include <map>

#include "claims/provider_notice.hpp"
#include "gates/limits/owners_limits.hpp"
#include "pods/budget.hpp"
#include "pods/filters.hpp"
#include "pods/preparations/surge.hpp"

namespace draino::drain {
namespace {

model::Duration timeToMove(const NodeView& view, const PodVerdict& verdict) {
  const policy::Settings& settings = view.settings();
  model::Duration time = verdict.gracePeriod;
  if (settings.allowPodPatch && verdict.workload.asks()) time += *verdict.workload.handshake;
  return preparations::willSurge(view, verdict) ? time + settings.surgeTimeout : time;
}

/// The pods of one budget go one after another, and the others side by side.
model::Duration timeToDrain(const NodeView& view, const std::vector<PodVerdict>& verdicts) {
  std::map<std::string, int> podsOfBudget;
  model::Duration longest{};
  for (const PodVerdict& verdict : verdicts) {
    if (verdict.action != PodAction::Evict) continue;
    const std::optional<Budget> budget = budgetOf(view, *verdict.pod, view.pdbTerms(*verdict.pod));
    const int round = budget ? podsOfBudget[budget->key]++ / budget->mostMissing + 1 : 1;
    longest = std::max(longest, round * timeToMove(view, verdict));
  }
  return longest + view.settings().evictionHeadroom;
}

}  // namespace

bool isShortOfTime(const NodeView& view, const Claim& claim) {
  if (claim.kind != ClaimKind::Notice) return false;
  const ProviderNotice notice = noticeOn(view.node());
  if (notice.untimed || !notice.deadline) return notice.untimed;
  // As they would go with time to spare, or a cut surge would make time seem long again.
  const std::vector<PodVerdict> verdicts = judgePods(view, {claim.policy, ClaimKind::Planned});
  const model::WallTime lastStart = *notice.deadline - timeToDrain(view, verdicts) - claim.settings().loadBalancerDelay;
  const auto opensTooLate = [&](const std::vector<policy::Window>& windows) {
    return closedUntil(view, windows) > lastStart;
  };
  const auto ofOwner = [&](const BoundPolicy* owner) {
    return owner->spec->ownLimits.windows && opensTooLate(owner->spec->windows);
  };
  const auto ofPod = [&](const PodVerdict& each) {
    return each.occupies && each.workload.windows && opensTooLate(*each.workload.windows);
  };
  return view.passed(lastStart) || opensTooLate(claim.settings().windows) ||
         std::ranges::any_of(gates::ownersOf(view, claim), ofOwner) || std::ranges::any_of(verdicts, ofPod);
}

}  // namespace draino::drain
