#include "offline_run.hpp"

#include <algorithm>

#include "draino/model/names.hpp"
#include "loaded_engine.hpp"

namespace draino::plan {
namespace {

// Only a guard against a fault in the core: a node needs a few patches and a placement.
constexpr std::size_t kMostPassesPerNode = 20;
// A roll begins once its start is stored, and is counted in the pass after that.
constexpr int kPassesToBegin = 4;

/// No time passes in this run, so at the real rate the evictions of a large drain would leave none for recyclePods.
policy::Settings withoutEvictionRate(policy::Settings settings) {
  settings.limits.evictionRate = 1e9;
  return settings;
}

}  // namespace

OfflineRun::OfflineRun(const Inputs& inputs, const Overrides& overrides, bool acts)
    : tenants_(readTenants(inputs, overrides)),
      engine_(loadEngine(inputs, withoutEvictionRate(inputs.settings), tenants_, sharedPodsOf(inputs))) {
  for (const model::Node& node : inputs.nodes) nodes_[node.name] = node;
  for (const std::string& node : overrides.triggeredNodes) engine_->supposeTriggered(node);
  engine_->supposeAlerts(inputs.handover.alerts);
  engine_->takeOver(inputs.handover);
  engine_->reconcile(false);
  cluster_ = engine_->clusterReport();
  if (!acts) return;
  for (auto& [ns, tenant] : tenants_) tenant.report = engine_->tenantReport(ns);
  const drain::Actions first = decide();
  const std::map<std::string, drain::RollReport> work = engine_->rollReports();
  carryOut(first);
  runUntilStill(momentOf(inputs).steady);
  // The evictions that were never sent have spent nothing.
  engine_->replace(inputs.budgets);
  engine_->forgetEvictions();
  for (auto& [ns, tenant] : tenants_) {
    const drain::TenantReport before = std::exchange(tenant.report, engine_->tenantReport(ns));
    for (std::size_t index = 0; index < before.policies.size(); ++index) {
      tenant.report.policies.at(index).cordons = before.policies[index].cordons;
      tenant.report.policies.at(index).drains = before.policies[index].drains;
    }
  }
  showWork(work);
}

drain::Actions OfflineRun::decide() {
  drain::Actions all;
  for (int pass = 0; pass < kPassesToBegin; ++pass) {
    drain::Actions actions = engine_->reconcile(true);
    std::ranges::move(actions.patches, std::back_inserter(all.patches));
    std::ranges::move(actions.evictions, std::back_inserter(all.evictions));
    if (!actions.handover) break;
    engine_->handoverSaved(*actions.handover);
  }
  return all;
}

void OfflineRun::takeBackTurns(const Inputs& inputs) {
  bool any = false;
  for (const model::Node& before : inputs.nodes) {
    const model::Node& after = nodes_.at(before.name);
    if (before.record || !after.record || !after.record->planned) continue;
    model::Node back = before;
    back.resourceVersion = after.resourceVersion + '+';
    engine_->put(std::move(back));
    any = true;
  }
  if (any) engine_->reconcile(false);
}

void OfflineRun::showWork(const std::map<std::string, drain::RollReport>& work) {
  const auto of = [&](const std::string& id) { return work.contains(id) ? std::optional(work.at(id)) : std::nullopt; };
  // Admins' requests need no policy of the platform's.
  if (work.contains(model::requestPolicyId(""))) tenants_[""].grant = {.nodes = model::Selector{}};
  for (auto& [ns, tenant] : tenants_) {
    if (const auto requests = of(model::requestPolicyId(ns))) tenant.report.requestWork = requests;
    for (drain::PolicyReport& policy : tenant.report.policies) {
      const std::optional<drain::RollReport> report = of(policy.id);
      policy.roll = policy.plannedWork = std::nullopt;
      if (report) (report->name.empty() ? policy.plannedWork : policy.roll) = report;
    }
  }
}

void OfflineRun::carryOut(const drain::Actions& actions) {
  for (const model::NodePatch& patch : actions.patches) apply(patch);
  for (const model::Eviction& eviction : actions.evictions) gracePeriods_[eviction.uid] = eviction.gracePeriod;
  if (actions.handover) engine_->handoverSaved(*actions.handover);
}

void OfflineRun::runUntilStill(model::Instant now) {
  for (std::size_t passes = 0; passes <= kMostPassesPerNode * nodes_.size(); ++passes) {
    const drain::Actions actions = engine_->reconcile(true);
    carryOut(actions);
    const bool due = actions.wakeAt && *actions.wakeAt <= now;
    if (actions.patches.empty() && !actions.handover && !due) return;
  }
}

void OfflineRun::apply(const model::NodePatch& patch) {
  model::Node& node = nodes_.at(patch.node);
  AppliedPatches& applied = applied_[patch.node];
  applied.cordoned |= patch.unschedulable == true;
  applied.uncordoned |= patch.unschedulable == false;
  const auto drains = [](const auto& record) {
    return record && (record->state == model::NodeState::Draining || record->state == model::NodeState::AwaitingOwners);
  };
  applied.startedDrain |= drains(patch.record) && !drains(node.record);
  if (!patch.leavesRecord) applied.released = !patch.record;

  node.resourceVersion += '+';
  patch.applyTo(node);
  if (applied.uncordoned) {
    // As the node controller would.
    std::erase_if(node.taints, [](const auto& taint) { return taint.key == model::names::kUnschedulableTaint; });
  }
  engine_->finished(patch, {.resourceVersion = node.resourceVersion});
  engine_->put(node);
}

AppliedPatches OfflineRun::appliedTo(const std::string& node) const {
  const auto found = applied_.find(node);
  return found == applied_.end() ? AppliedPatches{} : found->second;
}

}  // namespace draino::plan
