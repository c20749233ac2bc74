#include "gangs/obstacles.hpp"

#include <fmt/format.h>
#include <algorithm>
#include "types/pod_kinds.hpp"

namespace draino::drain {

namespace {

std::string takesNodes(std::size_t nodes) {
  return fmt::format("its gang takes {} nodes at once", nodes);
}

std::optional<Hold> excessOfSize(const GangSet& set) {
  std::size_t pods = 0;
  for (const Gang* gang : set.gangs) pods += gang->pods.size();
  if (set.nodes.size() <= kMostGangNodes && pods <= kMostGangPods) return std::nullopt;
  return Reason{Why::GangHeld,
                fmt::format("its gang, with those that share its nodes, is larger than the {} nodes and {} pods "
                            "that can move together; set gang: false under workloads",
                            kMostGangNodes, kMostGangPods)};
}

std::optional<Hold> returnToCordon(const GangSet& set) {
  for (const Gang* gang : set.gangs) {
    if (std::ranges::none_of(gang->pods, [](const auto& each) { return toleratesCordon(*each.second); })) continue;
    return Hold(
        {Why::GangHeld, "its gang could come back to its nodes before they are patched"},
        {reportOnGang(*gang, "its gang tolerates the cordon; remove that toleration", {Obstacle::Kind::CameBack})});
  }
  return std::nullopt;
}

}  // namespace

GangPlan::Demand demandOf(const ServiceView& view, const BoundPolicy& policy, const std::vector<std::string>& nodes) {
  GangPlan::Demand demand;
  std::set<std::string> waves;
  for (const std::string& name : nodes) {
    const TrackedNode& tracked = *view.nodeNamed(name);
    waves.insert(policy.spec->waveOf(tracked.node->labels));
    if (tracked.node->unschedulable && name != nodes.front()) continue;
    ++demand.cordons;
    for (const BoundPolicy* owner : tracked.policies) {
      if (owner->acts() && owner->spec->ownLimits.maxCordoned) ++demand.cordonsOfOwner[owner->id];
    }
  }
  demand.spansWaves = waves.size() > 1;
  return demand;
}

std::optional<Hold> limitsExceeded(const ServiceView& view, const BoundPolicy& policy,
                                   const std::vector<std::string>& nodes) {
  const std::size_t size = nodes.size();
  const auto isControlPlane = [&](const std::string& name) { return view.nodeNamed(name)->isControlPlane(); };
  if (std::ranges::count_if(nodes, isControlPlane) > 1)
    return Reason{Why::GangHeld, takesNodes(size) + ", and only one may be of the control plane"};
  if (size == 1) return std::nullopt;
  std::vector<std::string> limits;
  const auto check = [&](std::string_view name, model::Share limit, std::size_t total, std::size_t needed) {
    if (limit.of(total) < needed)
      limits.push_back(fmt::format("{} ({}) to {}", name, model::formatShare(limit), needed));
  };
  const std::string& ns = policy.spec->ns;
  check("maxCordoned", policy.spec->maxCordoned, policy.selectedNodes, size);
  // The last slot is kept for faults.
  check("--cluster-max-cordoned", view.settings().limits.maxCordoned, view.clusterNodes(),
        std::min(size + 1, view.clusterNodes()));
  if (const std::optional<model::Share>& limit = view.namespaceSettings(ns).maxCordoned)
    check("the Namespace's draino/max-cordoned", *limit, view.grantedNodes(ns), size);
  const auto isExceeded = [&](const auto& entry) {
    const BoundPolicy* owner = view.actingPolicy(entry.first);
    return owner != nullptr && owner->id != policy.id &&
           owner->spec->maxCordoned.of(owner->selectedNodes) < entry.second;
  };
  if (std::ranges::any_of(demandOf(view, policy, nodes).cordonsOfOwner, isExceeded))
    limits.emplace_back("maxCordoned of another policy that selects them");
  if (limits.empty()) return std::nullopt;
  return Reason{Why::GangHeld, fmt::format("{}; raise {}", takesNodes(size), fmt::join(limits, ", and "))};
}

std::optional<Hold> refusalOfBudgets(const ServiceView& view, std::span<const Gang* const> gangs, bool whenHealthy) {
  // By namespace and budget, and then by service, the most pods that go at once.
  std::map<std::pair<std::string, std::string>, std::map<std::string, int>> together;
  const Reason refuses{Why::GangHeld, "a PodDisruptionBudget does not allow all the pods of its gang to go at once"};
  for (const Gang* gang : gangs) {
    std::map<std::string, std::pair<PdbCheck, int>> ofGang;
    for (const PodPtr& pod : podsOf(*gang)) {
      const PdbCheck check = view.pdbCheck(*pod);
      if (!check.allows && !check.spends && !whenHealthy)
        return Hold(refuses, {reportOnGang(*gang, check.refusal, check.obstacle())});
      if (check.spends) ++ofGang.try_emplace(check.names.front(), check, 0).first->second.second;
    }
    for (const auto& [name, use] : ofGang) {
      const auto& [check, pods] = use;
      std::map<std::string, int>& byService = together[{gang->ns, name}];
      int& most = byService[gang->service.empty() ? gang->key : gang->service];
      most = std::max(most, pods);
      int needed = 0;
      for (const auto& [service, count] : byService) needed += count;
      if (needed <= (whenHealthy ? std::max(check.openings, check.mostMissing) : check.openings)) continue;
      const std::string why =
          needed > check.mostMissing
              ? fmt::format("{} pods must go at once; raise maxUnavailable of PodDisruptionBudget {} to {}", needed,
                            name, needed)
              : fmt::format("PodDisruptionBudget {} has too few healthy pods for {} to go at once", name, needed);
      return Hold(refuses, {reportOnGang(*gang, why, check.obstacle())});
    }
  }
  return std::nullopt;
}

std::optional<Hold> lastingObstacle(const ServiceView& view, const BoundPolicy& policy, const GangSet& set) {
  std::optional<Hold> hold = excessOfSize(set);
  if (!hold) hold = limitsExceeded(view, policy, set.nodes);
  if (!hold) hold = returnToCordon(set);
  return hold ? hold : refusalOfBudgets(view, set.gangs, true);
}

}  // namespace draino::drain
