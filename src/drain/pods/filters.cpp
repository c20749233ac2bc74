#include "pods/filters.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <tuple>

#include "pods/filters/came_back.hpp"
#include "pods/filters/kinds.hpp"
#include "pods/filters/marks.hpp"
#include "pods/filters/pinned.hpp"
#include "pods/filters/protections.hpp"
#include "pods/tiers.hpp"

namespace draino::drain {
namespace {

/// The first that objects gives the reason.
constexpr auto kFilters = std::to_array<Filter>({
    filters::finished,
    filters::mirror,
    filters::unreadable,
    filters::notYetExamined,
    filters::protectedByPolicy,
    filters::markedToStay,
    filters::doNotDisrupt,
    filters::runsToCompletion,
    filters::daemonSet,
    filters::statefulSet,
    filters::emptyDir,
    filters::unreplicated,
    filters::cameBack,
    filters::pinned,
});

constexpr model::Duration kLeastGraceForStrangers = std::chrono::seconds(30);

/// The evict* keys and the grace period that apply to one pod.
struct Treatment {
  policy::EvictKinds kinds;
  model::Duration maxGracePeriod{};

  void restrictKinds(const policy::EvictKinds& other) {
    kinds = {kinds.daemonSet && other.daemonSet, kinds.statefulSet && other.statefulSet,
             kinds.emptyDir && other.emptyDir, kinds.unreplicated && other.unreplicated};
  }
};

Treatment treatmentOf(const NodeView& view, const BoundPolicy& evicting, const model::Pod& pod) {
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
  }
  return treatment;
}

}  // namespace

PodVerdict judgePod(const NodeView& view, const BoundPolicy& evicting, const PodPtr& pod, Purpose purpose) {
  const Treatment treatment = treatmentOf(view, evicting, *pod);
  const auto grace =
      std::chrono::ceil<std::chrono::seconds>(std::min(pod->shape->gracePeriod, treatment.maxGracePeriod));
  PodVerdict verdict{.pod = pod,
                     .occupies = !pod->finished() && !pod->shape->mirror && !inDaemonSet(*pod),
                     .tier = tierOf(view, *pod),
                     .gracePeriod = std::max(grace, std::chrono::seconds(1))};
  for (const Filter filter : kFilters) {
    std::optional<Stay> stay = filter({view, evicting, purpose, *pod, treatment.kinds});
    if (!stay) continue;
    verdict.action = stay->action;
    verdict.reason = std::move(stay->reason);
    verdict.quotesNeighbour = stay->quotesNeighbour;
    verdict.mayMove = stay->mayMove;
    verdict.awaited = verdict.occupies && verdict.action == PodAction::Wait;
    break;
  }
  return verdict;
}

std::vector<PodVerdict> judgePods(const NodeView& view, const BoundPolicy& evicting) {
  std::vector<PodVerdict> verdicts;
  for (const PodPtr& pod : view.pods()) verdicts.push_back(judgePod(view, evicting, pod, Purpose::Drain));
  const bool othersStay = std::ranges::any_of(
      verdicts, [](const PodVerdict& verdict) { return verdict.occupies && verdict.action != PodAction::Evict; });
  for (PodVerdict& verdict : verdicts) {
    const std::string_view servesAs = kTiers.at(verdict.tier).servesAs;
    if (othersStay && !servesAs.empty() && verdict.action == PodAction::Evict) {
      verdict.action = PodAction::Wait;
      verdict.reason = fmt::format("{}, which the pods that stay may need", servesAs);
    }
  }
  std::ranges::sort(verdicts, {}, [](const PodVerdict& each) {
    return std::tuple(each.action != PodAction::Evict, each.action != PodAction::Wait, each.tier,
                      std::tie(each.pod->ns(), each.pod->name, each.pod->uid));
  });
  return verdicts;
}

std::vector<PodPtr> podsToMove(const NodeView& view, const BoundPolicy& evicting) {
  std::vector<PodPtr> pods;
  for (PodVerdict& verdict : judgePods(view, evicting)) {
    // Other controllers replace a pod as soon as it starts to terminate.
    const bool replaced = verdict.pod->deleteBy && !inStatefulSet(*verdict.pod);
    const bool moves = verdict.action == PodAction::Evict || verdict.mayMove;
    if (moves && verdict.occupies && !replaced) pods.push_back(std::move(verdict.pod));
  }
  return pods;
}

}  // namespace draino::drain
