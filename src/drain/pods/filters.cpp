#include "pods/filters.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <tuple>

#include "pods/deadline.hpp"
#include "pods/filters/came_back.hpp"
#include "pods/filters/kinds.hpp"
#include "pods/filters/marks.hpp"
#include "pods/filters/owner_window.hpp"
#include "pods/filters/pinned.hpp"
#include "pods/filters/protections.hpp"
#include "pods/preparations/surge.hpp"
#include "pods/preparations/waits.hpp"
#include "pods/tiers.hpp"

namespace draino::drain {
namespace {

struct FilterRow {
  Filter filter;
  KeptBy keptBy;
  Obstacle::Kind obstacle = Obstacle::Kind::None;
};

/// The first that objects gives the reason.
constexpr auto kFilters = std::to_array<FilterRow>({
    {filters::finished, KeptBy::Nature},
    {filters::mirror, KeptBy::Nature},
    {filters::unreadable, KeptBy::Doubt, Obstacle::Kind::Unreadable},
    {filters::notYetExamined, KeptBy::Doubt, Obstacle::Kind::Unreadable},
    {filters::protectedByFlags, KeptBy::Flags, Obstacle::Kind::Protected},
    {filters::protectedByTenant, KeptBy::Tenant, Obstacle::Kind::Protected},
    {filters::markedToStay, KeptBy::Tenant, Obstacle::Kind::Protected},
    {filters::doNotDisrupt, KeptBy::Tenant, Obstacle::Kind::Protected},
    {filters::runsToCompletion, KeptBy::Tenant, Obstacle::Kind::Protected},
    {filters::daemonSet, KeptBy::Other},
    {filters::statefulSet, KeptBy::Kind, Obstacle::Kind::StatefulSet},
    {filters::emptyDir, KeptBy::Kind, Obstacle::Kind::EmptyDir},
    {filters::unreplicated, KeptBy::Kind, Obstacle::Kind::Unreplicated},
    {filters::cameBack, KeptBy::Other, Obstacle::Kind::CameBack},
    {filters::pinned, KeptBy::Other, Obstacle::Kind::Pinned},
    {filters::ownerWindow, KeptBy::Other},
});

constexpr model::Duration kLeastGraceForStrangers = std::chrono::seconds(30);

/// The evict* keys and the grace period that apply to one pod.
struct Treatment {
  policy::EvictKinds kinds;
  model::Duration maxGracePeriod{};
  /// The grace period is the choice of the pod's own namespace.
  bool ownGrace = false;

  void addKinds(const policy::EvictKinds& other) {
    kinds = {kinds.daemonSet || other.daemonSet, kinds.statefulSet || other.statefulSet,
             kinds.emptyDir || other.emptyDir, kinds.unreplicated || other.unreplicated};
  }

  void restrictKinds(const policy::EvictKinds& other) {
    kinds = {kinds.daemonSet && other.daemonSet, kinds.statefulSet && other.statefulSet,
             kinds.emptyDir && other.emptyDir, kinds.unreplicated && other.unreplicated};
  }
};

Treatment treatmentOf(const NodeView& view, const BoundPolicy& evicting, const model::Pod& pod,
                      const policy::Workload& workload) {
  const auto ofPod = [&](const BoundPolicy* policy) { return policy->spec->ns == pod.ns(); };
  const auto own = std::ranges::find_if(view.policies(), [&](const auto* each) { return ofPod(each) && each->acts(); });
  const policy::Policy& source = own == view.policies().end() ? *evicting.spec : *(*own)->spec;
  Treatment treatment{source.evict, source.maxGracePeriod};
  if (!source.isPlatform() && source.ns != pod.ns()) {
    treatment.restrictKinds(view.settings().defaults.evict);
    treatment.maxGracePeriod = std::max(treatment.maxGracePeriod, kLeastGraceForStrangers);
  }
  for (const BoundPolicy* policy : view.policies()) {
    if (!ofPod(policy)) continue;
    treatment.restrictKinds(policy->spec->evict);
    treatment.maxGracePeriod = std::max(treatment.maxGracePeriod, policy->spec->maxGracePeriod);
    treatment.ownGrace = true;
  }
  if (workload.evict.value_or(false)) {
    treatment.kinds.statefulSet = treatment.kinds.emptyDir = treatment.kinds.unreplicated = true;
  }
  treatment.addKinds(evicting.alsoEvicts);
  treatment.maxGracePeriod = workload.maxGracePeriod.value_or(treatment.maxGracePeriod);
  treatment.ownGrace |= workload.maxGracePeriod.has_value();
  return treatment;
}

std::string protectionLimitText(const NodeView& view) {
  const std::optional<model::Moment> end = endOfProtections(view);
  return end ? fmt::format(", but only until {} (--protection-limit)", model::formatTimestamp(end->wall))
             : fmt::format(", but only for {} of a drain (--protection-limit)",
                           model::formatDuration(*view.settings().protectionLimit));
}

void keep(PodVerdict& verdict, Stay stay, const FilterRow& row) {
  verdict.action = stay.action;
  verdict.reason = std::move(stay.reason);
  verdict.quotesNeighbour = stay.quotesNeighbour;
  verdict.mayMove = stay.mayMove;
  verdict.awaited = verdict.occupies && verdict.action == PodAction::Wait;
  verdict.keptBy = row.keptBy;
  verdict.obstacle = {verdict.occupies ? row.obstacle : Obstacle::Kind::None};
  verdict.limitText.clear();
}

/// The pending replacement of a surge is what makes an autoscaler add a node, so its owner may ask for one where there
/// is no room. Under `prefer`, planned work still places it, in order to take the nodes first that do have room.
bool surgesWithNoRoom(const NodeView& view, const PodVerdict& verdict) {
  if (model::isDetached(*verdict.pod)) return view.settings().allowPodPatch;
  if (verdict.planned) {
    // surgeOnCordon asks for nothing until there is a cordon, so it is no reason to make one.
    const bool onCordon = verdict.workload.surges() && view.node().isLeavingService();
    const bool asked = verdict.workload.surge.value_or(false) || (onCordon && view.pdbCheck(*verdict.pod).forever);
    if (!asked || verdict.planned->capacityCheck == policy::CapacityCheck::Prefer) return false;
  }
  // Stale Deployments promise no surge.
  return preparations::willSurge(view, verdict) && view.deployments(verdict.pod->ns()).access() != Access::Stale;
}

}  // namespace

std::string PodVerdict::reasonForOwner() const {
  if (!quotesNeighbour) return reason;
  return kProtectedByNeighbour + limitText;
}

std::optional<model::Moment> endOfProtections(const NodeView& view) {
  const std::optional<model::Duration>& limit = view.settings().protectionLimit;
  if (!limit || view.record() == nullptr || !view.record()->drainStartedAt) return std::nullopt;
  const model::WallTime end = *view.record()->drainStartedAt + *limit;
  return view.now() + (end - view.now().wall);
}

PodVerdict judgePod(const NodeView& view, const BoundPolicy& evicting, const PodPtr& pod, Purpose purpose) {
  PodVerdict verdict{.pod = pod, .occupies = occupiesNode(*pod), .tier = tierOf(view, *pod), .purpose = purpose};
  const policy::Workloads* workloads = view.workloadsOf(pod->ns());
  if (workloads != nullptr && !filters::patternsMustWait(view, *pod))
    verdict.workload = policy::workloadOf(*workloads, *pod);
  const Treatment treatment = treatmentOf(view, evicting, *pod, verdict.workload);
  verdict.kinds = treatment.kinds;
  const model::Duration grace = std::min(pod->shape->gracePeriod, treatment.maxGracePeriod);
  verdict.gracePeriod = std::max(std::chrono::ceil<std::chrono::seconds>(grace), std::chrono::seconds(1));
  verdict.ownersGrace = treatment.ownGrace && grace > evicting.spec->maxGracePeriod;

  const bool limited = purpose == Purpose::Drain && view.settings().protectionLimit;
  for (const FilterRow& row : kFilters) {
    const bool expires = limited && row.keptBy == KeptBy::Tenant;
    // A DaemonSet's pod stays anyway, but only its protection holds an action.
    if ((expires || !verdict.occupies) && verdict.keptBy == KeptBy::Tenant) continue;
    std::optional<Stay> stay = row.filter({view, evicting, purpose, *pod, treatment.kinds, verdict.workload});
    if (!stay) continue;
    if (!expires) {
      keep(verdict, std::move(*stay), row);
      break;
    }
    // A later filter may keep the pod for good, and then no deadline is to be promised.
    if (const auto end = endOfProtections(view); end && view.passed(end->steady)) continue;
    stay->action = PodAction::Wait;
    keep(verdict, std::move(*stay), row);
    verdict.limitText = protectionLimitText(view);
    verdict.reason += verdict.limitText;
  }
  return verdict;
}

bool ignoresNamespace(const ServiceView& view, const BoundPolicy& policy, const std::string& ns) {
  const model::RollControl::OfPolicy* control = view.rollControlOf(policy.id).of(policy.id, policy.spec->roll);
  return control != nullptr && control->roll == policy.spec->roll && control->ignoredNamespaces.contains(ns);
}

PodVerdict judgePod(const NodeView& view, const Claim& claim, const PodPtr& pod) {
  PodVerdict verdict = judgePod(view, *claim.policy, pod, Purpose::Drain);
  if (claim.work().urgent) return verdict;
  const policy::Policy& policy = claim.settings();
  verdict.planned = {policy.settleTimeout, policy.capacityCheck, ignoresNamespace(view, *claim.policy, pod->ns())};
  if (!verdict.planned->ignored && verdict.occupies) {
    const bool ofJob = pod->shape->controllerKind == "Job";
    verdict.planned->timeToFinish = verdict.workload.finish.value_or(ofJob ? policy.waitForJobs : model::Duration());
    if (const Gang* gang = view.gangs().of(*pod)) verdict.planned->gang = gang->key;
    // One more pod is of no use to a gang.
    if (verdict.isInGang()) verdict.workload.surge = verdict.workload.surgeOnCordon = false;
    if (preparations::skipsSurgeForGang(view, verdict)) verdict.workload.surge = false;
  }
  if (claim.kind == ClaimKind::Notice) cutToDeadline(view, verdict);
  return verdict;
}

std::vector<PodVerdict> judgePods(const NodeView& view, const Claim& claim) {
  std::vector<PodVerdict> verdicts;
  for (const PodPtr& pod : view.pods()) verdicts.push_back(judgePod(view, claim, pod));
  const bool othersStay = std::ranges::any_of(
      verdicts, [](const PodVerdict& verdict) { return verdict.occupies && verdict.action != PodAction::Evict; });
  for (PodVerdict& verdict : verdicts) {
    const std::string_view servesAs = kTiers.at(verdict.tier).servesAs;
    if (othersStay && !servesAs.empty() && verdict.action == PodAction::Evict) {
      verdict.action = PodAction::Wait;
      verdict.keptBy = KeptBy::Nature;
      verdict.reason = fmt::format("{}, which the pods that stay may need", servesAs);
    }
  }
  preparations::markPodsThatGoLast(view, verdicts);
  std::ranges::sort(verdicts, {}, [](const PodVerdict& each) {
    return std::tuple(each.action != PodAction::Evict, each.action != PodAction::Wait, each.tier,
                      std::tie(each.pod->ns(), each.pod->name, each.pod->uid));
  });
  return verdicts;
}

std::vector<PodPtr> podsToMove(const NodeView& view, const Claim& claim) {
  std::vector<PodPtr> pods;
  for (PodVerdict& verdict : judgePods(view, claim)) {
    // Other controllers replace a pod as soon as it starts to terminate.
    const bool replaced = verdict.pod->deleteBy && !inStatefulSet(*verdict.pod);
    const bool moves = verdict.action == PodAction::Evict || verdict.mayMove;
    if (!moves || !verdict.occupies || replaced || verdict.needsNoRoom()) continue;
    if (!surgesWithNoRoom(view, verdict)) pods.push_back(std::move(verdict.pod));
  }
  return pods;
}

}  // namespace draino::drain
