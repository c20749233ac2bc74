#include "pods/outages.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <climits>
#include <map>
#include <utility>

#include "claims/actions.hpp"
#include "pods/availability.hpp"
#include "pods/groups.hpp"
#include "pods/preparations/surge.hpp"
#include "types/pod_kinds.hpp"

namespace draino::drain {
namespace {

using PodsOfWorkload = std::vector<const PodVerdict*>;

/// How many of the workload's pods may be gone at once.
int mayGoAtOnce(const NodeView& view, const PodVerdict& verdict) {
  const PdbCheck check = view.pdbCheck(*verdict.pod);
  if (!check.names.empty()) return check.names.size() == 1 ? std::max(check.openings, 0) : 0;
  return keepsWorkloadUp(verdict) ? availabilityOf(view, verdict).spare() : INT_MAX;
}

bool leavesNoReadyPod(const NodeView& view, const PodsOfWorkload& pods) {
  const PodVerdict& first = *pods.front();
  const int count = static_cast<int>(pods.size());
  const std::string key = workloadKey(*first.pod);
  if (!key.empty() && view.healthOf(key).of(key).ready > count) return false;
  if (first.action != PodAction::Evict) return true;
  if (count > mayGoAtOnce(view, first)) return false;
  if (!keepsWorkloadUp(first)) return true;
  // Otherwise its last ready pod waits for a replacement.
  const auto isTied = [&](const PodVerdict* each) { return isPinned(view, *each->pod); };
  return availabilityOf(view, first).expected <= count && (count == 1 || std::ranges::all_of(pods, isTied));
}

/// With the setting that avoids the outage, if any does.
std::string whyNotSurged(const NodeView& view, const PodVerdict& verdict, bool mayPatch) {
  const model::Pod& pod = *verdict.pod;
  if (inDaemonSet(pod)) return "its DaemonSet runs on no other node";
  if (pod.shape->controllerKind.empty()) return "nothing replaces it";
  if (pod.shape->controllerKind == "Job") {
    if (verdict.mayFinish())
      return "it starts again unless it ends within " + model::formatDuration(verdict.planned->timeToFinish);
    return verdict.planned
               ? "it starts again elsewhere; waitForJobs, or finish under workloads, lets it finish"
               : fmt::format("it starts again elsewhere; the annotation {}=on-completion lets it finish", kSafeToEvict);
  }
  if (const std::string obstacle = preparations::surgeObstacle(view, pod); !obstacle.empty())
    return fmt::format("it cannot surge, as {}; a replica on another node avoids this", obstacle);
  if (!verdict.workload.surge.value_or(true)) return "its workloads entry says surge: false; surge: true avoids this";
  if (verdict.planned && verdict.planned->ignored) return "this roll ignores its namespace";
  if (verdict.planned || verdict.workload.surge)
    return "nothing starts its replacement first; allowPodPatch: true avoids this";
  return fmt::format("a fault waits for no replacement; surge: true under workloads avoids this{}",
                     mayPatch ? "" : ", with allowPodPatch: true");
}

}  // namespace

bool couldSurge(const NodeView& view, const PodVerdict& verdict, bool mayPatch) {
  return mayPatch && verdict.workload.surge.value_or(keepsWorkloadUp(verdict)) &&
         preparations::surgeObstacle(view, *verdict.pod).empty();
}

std::vector<Outage> outagesOf(const NodeView& view, const Claim& claim, const std::vector<PodVerdict>& verdicts,
                              bool mayPatch) {
  const bool acts = !actionsOf(view, claim).actions.empty();
  std::map<std::pair<std::string, std::string>, PodsOfWorkload> workloads;
  std::map<std::string, const Gang*> gangs;
  for (const PodVerdict& verdict : verdicts) {
    const model::Pod& pod = *verdict.pod;
    const bool stops = verdict.action == PodAction::Evict || (acts && inDaemonSet(pod));
    if (!stops || !pod.ready || pod.deleteBy) continue;
    verdict.isInGang() ? void(gangs[verdict.planned->gang] = view.gangs().of(pod))
                       : workloads[{pod.ns(), model::workloadName(pod)}].push_back(&verdict);
  }
  std::vector<Outage> outages;
  for (const auto& [key, gang] : gangs) {
    if (!hasOtherGroupUp(view, *gang))
      outages.push_back({gang->ns, gang->name, "it is a gang, and all its pods restart together"});
  }
  for (const auto& [name, pods] : workloads) {
    const auto surges = [&](const PodVerdict* each) {
      return couldSurge(view, *each, mayPatch) || preparations::willSurge(view, *each);
    };
    const auto isDetached = [](const PodVerdict* each) { return model::isDetached(*each->pod); };
    if (std::ranges::any_of(pods, isDetached) || !leavesNoReadyPod(view, pods) || std::ranges::any_of(pods, surges))
      continue;
    const std::string subject =
        pods.size() == 1 ? "it has one ready pod" : fmt::format("its {} ready pods are on one node", pods.size());
    outages.push_back({name.first, name.second, subject + ", and " + whyNotSurged(view, *pods.front(), mayPatch)});
  }
  return outages;
}

std::vector<PodReport> pinnedBeyondSpare(const NodeView& view, const std::vector<PodVerdict>& verdicts) {
  std::map<std::string, PodsOfWorkload> workloads;
  for (const PodVerdict& verdict : verdicts) {
    if (verdict.action == PodAction::Evict && keepsWorkloadUp(verdict) && isPinned(view, *verdict.pod))
      workloads[workloadKey(*verdict.pod)].push_back(&verdict);
  }
  std::vector<PodReport> kept;
  for (const auto& [key, pods] : workloads) {
    if (pods.size() == 1) continue;
    const PdbCheck check = view.pdbCheck(*pods.front()->pod);
    const int most =
        check.names.empty() ? std::max(availabilityOf(view, *pods.front()).mostMissing, 1) : check.mostMissing;
    // A budget that allows none may be an operator's, which goes on the cordon.
    if (most <= 0 || std::cmp_less_equal(pods.size(), most)) continue;
    PodReport& report = kept.emplace_back(pods.back()->report());
    report.reason = fmt::format("{} pods of its workload can run on no other node, and only {} may be missing at once",
                                pods.size(), most);
    report.obstacle = {Obstacle::Kind::Pinned};
  }
  return kept;
}

}  // namespace draino::drain
