#include "preview/audited_gangs.hpp"

#include "gangs/obstacles.hpp"
#include "reports/gang_reports.hpp"

namespace draino::drain {

AuditedGangs auditGangs(const ServiceState& service, const BoundPolicy& policy, const std::string& ns) {
  const ServiceView view(service);
  GangNodes nodes;
  std::map<std::string, std::set<std::string>> nodesOfGang;
  for (const auto& [key, gang] : service.cluster.gangs().all()) {
    for (const PodPtr& pod : ns.empty() || gang.ns == ns ? podsOf(gang) : std::vector<PodPtr>()) {
      const TrackedNode* tracked = view.nodeNamed(pod->node);
      if (tracked != nullptr && policy.covers(tracked->node->labels) && nodesOfGang[key].insert(pod->node).second)
        nodes[pod->node].gangs.push_back(key);
    }
  }
  AuditedGangs audited;
  for (const GangSet& set : gangSetsOf(view, nodes)) {
    const std::optional<Hold> hold = lastingObstacle(view, policy, set);
    for (const Gang* gang : set.gangs) {
      GangReport report{.ns = gang->ns,
                        .name = gang->name,
                        .restarts = hold ? 0U : 1U,
                        .state = std::string(hold ? gang_states::kHeld : gang_states::kWaiting)};
      setNodes(report, nodesOfGang.at(gang->key));
      if (hold) {
        report.reason = describeWithPods(hold->reason, hold->pods, std::nullopt);
        audited.holds.emplace(gang->key, *hold);
      }
      audited.reports[*nodesOfGang.at(gang->key).begin()].push_back(std::move(report));
    }
  }
  return audited;
}

}  // namespace draino::drain
