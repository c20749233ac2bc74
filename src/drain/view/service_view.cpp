#include "view/service_view.hpp"

namespace draino::drain {

const NamespaceSettings& ServiceView::namespaceSettings(const std::string& ns) const {
  read(Topic::Kind::Namespace, ns);
  return service_->cluster.policies().settingsOf(ns);
}

const BoundPolicy* ServiceView::actingPolicy(const std::string& id) const {
  read(Topic::Kind::Namespace, std::string(tenantOf(id)));
  const BoundPolicy* policy = service_->cluster.policies().find(id);
  return policy != nullptr && policy->acts() ? policy : nullptr;
}

std::vector<const BoundPolicy*> ServiceView::actingPoliciesOf(const std::string& ns) const {
  read(Topic::Kind::Namespace, ns);
  std::vector<const BoundPolicy*> policies;
  for (const auto& policy : service_->cluster.policies().of(ns)) {
    if (policy->acts()) policies.push_back(policy.get());
  }
  return policies;
}

const model::RollControl& ServiceView::rollControlOf(const std::string& policy) const {
  const std::string ns(tenantOf(policy));
  read(Topic::Kind::Namespace, ns);
  return service_->cluster.rollControlOf(ns);
}

const TrackedNode* ServiceView::nodeNamed(const std::string& name) const {
  read(Topic::Kind::Node, name);
  return service_->cluster.node(name);
}

const std::vector<PodPtr>& ServiceView::podsOn(const std::string& node) const {
  read(Topic::Kind::Pods, node);
  return service_->cluster.pods().on(node);
}

std::vector<const TrackedNode*> ServiceView::nodesCreatedSince(model::WallTime time) const {
  read(Topic::Kind::NodeCounts);
  std::vector<const TrackedNode*> nodes = service_->cluster.nodesCreatedSince(time);
  for (const TrackedNode* each : nodes) read(Topic::Kind::Node, each->node->name);
  return nodes;
}

std::size_t ServiceView::clusterNodes() const {
  read(Topic::Kind::NodeCounts);
  return service_->cluster.nodes().size();
}

std::size_t ServiceView::grantedNodes(const std::string& ns) const {
  read(Topic::Kind::NodeCounts);
  return service_->cluster.grantedNodes(ns);
}

std::size_t ServiceView::missingControlPlaneNodes() const {
  read(Topic::Kind::Limits);
  read(Topic::Kind::NodeCounts);
  const std::size_t expected = service_->turns.controlPlaneNodes();
  return expected - std::min(expected, service_->counters.count({Count::ControlPlaneNodes, {}}));
}

const Remediations& ServiceView::remediationsOf(const std::string& node) const {
  read(Topic::Kind::Remediations);
  read(Topic::Kind::Remediations, node);
  return service_->cluster.remediations();
}

const WorkloadHealth& ServiceView::healthOf(const std::string& workload) const {
  read(Topic::Kind::Workload);
  read(Topic::Kind::Workload, workload);
  return service_->cluster.workloadHealth();
}

const EvictedPods::OfWorkload& ServiceView::evictedOf(const std::string& workload) const {
  read(Topic::Kind::Workload, workload);
  return service_->evictedPods.of(workload);
}

const std::map<std::string, int>& ServiceView::goalsFor(const std::string& workload) const {
  read(Topic::Kind::Workload, workload);
  return service_->turns.goalsFor(workload);
}

const model::TurnRecord& ServiceView::openTurn(const std::string& id) const {
  return service_->turns.find(id)->stored.turn;
}

const Gang* ServiceView::gang(const std::string& key) const {
  read(Topic::Kind::Gang, key);
  return service_->cluster.gangs().find(key);
}

const std::set<const Gang*>& ServiceView::groupsOf(const std::string& service) const {
  read(Topic::Kind::Workload, service);
  return service_->cluster.gangs().groupsOf(service);
}

std::optional<model::Instant> ServiceView::lostGroupAt(const std::string& service) const {
  read(Topic::Kind::Workload, service);
  return service_->cluster.gangs().lostGroupAt(service);
}

const GangTurns::Eviction* ServiceView::lastEvictionOf(const std::string& service) const {
  read(Topic::Kind::Workload, service);
  const GangTurns::Eviction* last = service_->gangTurns.lastEvictionOf(service);
  return last == nullptr || passed(last->at + GangTurns::kEvictionCountsFor) ? nullptr : last;
}

const GangTurns& ServiceView::gangTurns(const std::string& name) const {
  read(Topic::Kind::GangTurn, name);
  return service_->gangTurns;
}

bool ServiceView::anyAheadOf(Burden burden, const std::string& policy) const {
  if (burden == Burden::None) return false;
  read(Topic::Kind::Limits);
  const auto found = service_->waiting.find(policy);
  const auto anyWith = [&](Burden less) {
    return found != service_->waiting.end() && !found->second.aheadWith(less).empty();
  };
  if (burden == Burden::Jobs) return anyWith(Burden::None);
  return anyWith(Burden::None) || anyWith(Burden::Jobs) ||
         counted(Count::PolicyTurns, policy) > counted(Count::PolicyGangNodes, policy);
}

PdbCheck ServiceView::pdbCheck(const model::Pod& pod) const {
  read(Topic::Kind::Pdbs, pod.ns());
  return service_->cluster.pdbs().check(pod);
}

bool ServiceView::hasNodesLeft(const Counter& counter) const {
  read(Topic::Kind::NodesLeft, counter.second);
  return service_->counters.count(counter) > 0;
}

const model::RollStart* ServiceView::rollStart(const std::string& key) const {
  const Rolls::Start* start = service_->rolls.find(key);
  return start != nullptr && start->hasBegun() ? &start->stored : nullptr;
}

BudgetUse::Use ServiceView::useOf(const std::string& budget) const {
  read(Topic::Kind::Budget, budget);
  return service_->budgetUse.of(budget);
}

const Failures::OfPolicy& ServiceView::failuresOf(const std::string& policy) const {
  read(Topic::Kind::Failures);
  return service_->failures.of(policy);
}

}  // namespace draino::drain
