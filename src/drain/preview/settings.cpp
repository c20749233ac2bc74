#include "preview/settings.hpp"

#include <algorithm>

#include "pods/availability.hpp"
#include "pods/filters/kinds.hpp"
#include "pods/misfits.hpp"
#include "pods/outages.hpp"

namespace draino::drain {
namespace {

using Key = Setting::Key;

std::string placeOf(const BoundPolicy& policy) {
  return policy.spec->isPlatform() ? "" : policy.id;
}

/// The pod's own namespace has the say where it has a policy on the node. No other tenant can go past the flags.
void addKind(const NodeView& view, const PreviewState& preview, const Claim& claim, const model::Pod& pod,
             bool policy::EvictKinds::*kind, Key key, std::set<Setting>& settings) {
  bool hasOwnPolicy = false;
  for (const BoundPolicy* policy : view.policies()) {
    if (policy->spec->ns != pod.ns()) continue;
    hasOwnPolicy |= policy->acts();
    if (!(policy->spec->evict.*kind)) settings.insert({key, policy->id});
  }
  if (hasOwnPolicy) return;
  if (!preview.ns.empty()) {
    settings.insert({Key::Evict});
  } else if (!(view.settings().defaults.evict.*kind)) {
    settings.insert({key});
  } else if (!(claim.settings().evict.*kind)) {
    settings.insert({key, placeOf(*claim.policy)});
  }
}

void addKinds(const NodeView& view, const PreviewState& preview, const Claim& claim, const PodVerdict& verdict,
              bool onlyScratch, std::set<Setting>& settings) {
  using Kinds = policy::EvictKinds;
  const model::Pod& pod = *verdict.pod;
  const PodView subject{view, *claim.policy, verdict.purpose, pod, verdict.kinds, verdict.workload};
  if (filters::statefulSet(subject))
    addKind(view, preview, claim, pod, &Kinds::statefulSet, Key::EvictStatefulSetPods, settings);
  if (filters::unreplicated(subject))
    addKind(view, preview, claim, pod, &Kinds::unreplicated, Key::EvictUnreplicatedPods, settings);
  if (onlyScratch) {
    const PolicySet::Policies& own = view.policiesOf(pod.ns());
    settings.insert({Key::ScratchVolumes, preview.ns.empty() || own.empty() ? "" : own.front()->id});
  } else if (filters::emptyDir(subject)) {
    addKind(view, preview, claim, pod, &Kinds::emptyDir, Key::EvictEmptyDirPods, settings);
  }
}

/// The least that lets planned work start with a pod that does not fit.
void addCapacityCheck(const NodeView& view, const Claim& claim, PodVerdict verdict, std::set<Setting>& settings) {
  if (couldSurge(view, verdict, true) || !whyNotSpared(view, verdict).empty()) return;
  verdict.planned->capacityCheck = policy::CapacityCheck::Prefer;
  const Misfit misfit = Misfits(view).judge(verdict, false);
  if (misfit == Misfit::StaysPending) settings.insert({Key::CapacityCheckPrefer, placeOf(*claim.policy)});
  if (misfit == Misfit::HoldsNode) settings.insert({Key::CapacityCheckOff, placeOf(*claim.policy)});
}

}  // namespace

std::set<Setting> settingsFor(const NodeView& view, const PreviewState& preview, const Claim& claim,
                              const PodVerdict& verdict, const std::vector<Impediment>& impediments) {
  using enum Impediment::Remedy;
  std::set<Setting> settings;
  const bool decidesForPolicy = preview.ns.empty() || claim.settings().ns == preview.ns;
  for (const Impediment& impediment : impediments) {
    const Impediment::Remedy remedy = impediment.remedy;
    if (remedy == Evict || remedy == ScratchVolumes)
      addKinds(view, preview, claim, verdict, remedy == ScratchVolumes, settings);
    if (remedy == Surge && (!verdict.planned || verdict.workload.surge)) settings.insert({Key::Surge});
    const bool needsSurge = remedy == Surge || remedy == PodPatch;
    if (needsSurge && !view.settings().allowPodPatch) settings.insert({Key::AllowPodPatch});
    if (impediment.goesWithNoSurge) settings.insert({Key::NoSurge});
    if (impediment.holdsForRoom && decidesForPolicy) addCapacityCheck(view, claim, verdict, settings);
  }
  if (verdict.planned && verdict.obstacle.kind == Obstacle::Kind::Pinned && decidesForPolicy)
    settings.insert({Key::CapacityCheckPrefer, placeOf(*claim.policy)});
  // A surge also gets past a workload that has no pod to spare.
  if (!view.settings().allowPodPatch && !whyNotSpared(view, verdict).empty() && couldSurge(view, verdict, true))
    settings.insert({Key::AllowPodPatch});
  return settings;
}

}  // namespace draino::drain
