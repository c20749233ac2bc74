#include <fmt/format.h>

#include <algorithm>

#include "draino/drain/engine.hpp"
#include "stepper.hpp"

namespace draino::drain {
namespace {

/// Such a reason is about the node, and tells nothing of the policy that came first.
bool bindsEveryPolicy(Why why) {
  return why == Why::Ignored || why == Why::Autoscaler || why == Why::ForeignRecord || why == Why::DamagedRecord;
}

/// The report as the rule's tenant may see it. Null if the node is no concern of the rule's.
std::optional<NodeReport> viewFor(const World& world, const Rule& rule, NodeReport report) {
  const bool owns = report.policy == rule.id;
  if (!owns && std::ranges::count(report.triggered, rule.id) == 0) return std::nullopt;
  if (report.reason.why == Why::Writing && !report.state) return std::nullopt;
  if (!owns && !report.policy.empty() && !rule.policy->isPlatform() && tenantOf(report.policy) != rule.policy->ns) {
    if (!bindsEveryPolicy(report.reason.why)) {
      report.reason.text = fmt::format("another policy has this node ({})", toString(report.reason.why));
    }
    report.policy.clear();
    report.triggers.clear();
  }
  report.triggered = {rule.id};
  if (rule.policy->isPlatform()) return report;
  const capacity::Audience audience{.seesNode =
                                        [&](const std::string& name) {
                                          const TrackedNode* tracked = world.find(name);
                                          return tracked != nullptr && rule.grant.allows(tracked->node->labels);
                                        },
                                    .seesNamespace = [&](const std::string& ns) { return ns == rule.policy->ns; }};
  for (PodReport& pod : report.pods) {
    if (pod.shortfall) pod.reason = shortfallReason(*std::exchange(pod.shortfall, std::nullopt), audience);
    if (pod.quotesNeighbour) pod.reason = kProtectedByNeighbour;
  }
  return report;
}

const Rule* plannerOf(const World& world, const TrackedNode& tracked) {
  const Assessment assessment = assess(world, tracked);
  if (assessment.owner) return assessment.owner->rule;
  if (!assessment.firing.empty()) return assessment.firing.front().rule;
  return assessment.firingDryRun ? assessment.firingDryRun->rule : nullptr;
}

}  // namespace

ClusterReport Engine::clusterReport() const {
  const std::set<std::string> zones = world_->breakers.trippedZones();
  return {.nodes = world_->nodes.size(),
          .cordonedNodes = world_->tally.count({Count::ClusterCordons, {}}),
          .drainingNodes = world_->tally.count({Count::ClusterDrains, {}}),
          .paused = world_->rulebook.terms(world_->settings.ownNamespace).paused,
          .trippedZones = {zones.begin(), zones.end()}};
}

TenantReport Engine::tenantReport(const std::string& ns) const {
  const World& world = *world_;
  const Terms& terms = world.rulebook.terms(ns);
  static const std::set<std::string> none;
  TenantReport tenant{.problems = terms.problems};
  if (!terms.grant.problem.empty()) tenant.problems.insert(tenant.problems.begin(), terms.grant.problem);
  for (const auto& rule : world.rulebook.of(ns)) {
    if (rule->standing == Rule::Standing::Retired) continue;
    PolicyReport report{.id = rule->id,
                        .name = rule->policy->name,
                        .selectedNodes = rule->selectedNodes,
                        .outsideGrant = ns.empty() ? 0 : world.nodes.size() - world.grantSizes.of(ns),
                        .cordonedNodes = world.tally.count({Count::PolicyCordons, rule->id}),
                        .drainingNodes = world.tally.count({Count::PolicyDrains, rule->id}),
                        .recycling = stepper_->recycler().holdOf(rule->id)};
    for (const std::string& name : rule->selectedNodes == 0 ? none : world.openNodes) {
      const TrackedNode& tracked = *world.find(name);
      if (std::ranges::count(tracked.rules, rule.get()) == 0) continue;
      if (auto view = viewFor(world, *rule, tracked.open->report)) report.nodes.push_back(std::move(*view));
    }
    tenant.policies.push_back(std::move(report));
  }
  return tenant;
}

std::vector<NodeReport> Engine::nodeReports() const {
  std::vector<NodeReport> reports;
  reports.reserve(world_->openNodes.size());
  for (const std::string& name : world_->openNodes) reports.push_back(world_->find(name)->open->report);
  return reports;
}

std::optional<NodeReport> Engine::nodeReport(const std::string& node) const {
  const TrackedNode* tracked = world_->find(node);
  if (tracked == nullptr) return std::nullopt;
  if (tracked->open) return tracked->open->report;
  if (const auto pending = assess(*world_, *tracked).pending) {
    return NodeReport{.name = node, .policy = pending->rule->id, .reason = {Why::TriggerPending, pending->pending}};
  }
  return NodeReport{.name = node,
                    .reason = {Why::Healthy, tracked->rules.empty() ? "no policy selects it" : "no trigger fires"}};
}

std::optional<DrainPlan> Engine::planDrain(const std::string& node, const std::vector<capacity::Promise>& taken) const {
  const World& world = *world_;
  const TrackedNode* tracked = world.find(node);
  const Rule* owner = tracked == nullptr ? nullptr : plannerOf(world, *tracked);
  if (owner == nullptr) return std::nullopt;
  const bool booked = world.room.booked(node) && tracked->open->booked;
  DrainPlan plan{.placement = booked ? *tracked->open->booked
                                     : world.room.place(node, podsToMove(world, *tracked, *owner), false, taken)};
  // By namespace and name, the disruptions that earlier pods of this drain take.
  std::map<std::pair<std::string, std::string>, int> spent;
  Alarm unused;
  for (PodVerdict& verdict : judgePods(world, *tracked, *owner, world.pods.on(node), unused)) {
    const model::Pod& pod = *verdict.pod;
    if (verdict.action == PodAction::Evict) {
      const Budgets::Cover cover = world.budgets.cover(pod);
      plan.refusedByBudget |= !cover.allows || cover.uncertain;
      if (pod.deleteBy) {
        verdict.reason = "terminating already";
      } else if (!cover.allows) {
        verdict.reason = cover.refusal;
      } else if (cover.uncertain) {
        verdict.reason = "its namespace's PodDisruptionBudgets are too many or too large to try, and may refuse it";
      } else if (cover.spends && ++spent[{pod.ns(), cover.names[0]}] > cover.openings) {
        verdict.reason =
            fmt::format("PodDisruptionBudget {} delays it until an earlier pod is replaced", cover.names[0]);
      }
    }
    plan.pods.push_back(verdict.report());
  }
  return plan;
}

std::map<std::string, capacity::PodPlacement> Engine::recycledPods() const {
  return stepper_->recycler().inFlight();
}

}  // namespace draino::drain
