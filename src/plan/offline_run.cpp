#include "offline_run.hpp"

#include <algorithm>

#include "draino/model/names.hpp"

namespace draino::plan {
namespace {

// Only a guard against a fault in the core: a node needs a few patches and a placement.
constexpr std::size_t kMostPassesPerNode = 20;
// A roll begins once its start is stored, and is counted in the pass after that.
constexpr int kPassesToBegin = 4;

model::Moment momentOf(const Inputs& inputs) {
  return {model::Instant(inputs.time.time_since_epoch()), inputs.time};
}

/// No time passes in this run, so at the real rate the evictions of a large drain would leave none for recyclePods.
policy::Settings withoutEvictionRate(policy::Settings settings) {
  settings.limits.evictionRate = 1e9;
  return settings;
}

}  // namespace

OfflineRun::OfflineRun(const Inputs& inputs, const Overrides& overrides, bool acts)
    : engine_(drain::Engine::create(withoutEvictionRate(inputs.settings), {}, momentOf(inputs))) {
  feedObjects(inputs);
  feedTenants(inputs, overrides);
  for (const std::string& node : overrides.triggeredNodes) engine_->supposeTriggered(node);
  engine_->beginRollsAtOnce();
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

void OfflineRun::feedObjects(const Inputs& inputs) {
  engine_->replace(inputs.namespaces);
  engine_->replace(inputs.nodes);
  engine_->replace(inputs.pods);
  engine_->replace(inputs.budgets);
  for (const model::SupportingApi& api : model::supportingApis) {
    const auto found = inputs.supporting.find(api.kind);
    if (found != inputs.supporting.end()) {
      engine_->replace(api.kind, found->second);
    } else if (!api.isOptional()) {
      engine_->markUnavailable(api.kind);
    }
  }
  if (inputs.deployments) {
    engine_->replace(*inputs.deployments);
    engine_->setAccess(drain::SurgeKind::Deployments, drain::Access::Current);
  }
  engine_->replace(inputs.services);
  engine_->replace(inputs.quotas);
  for (const auto kind : {drain::SurgeKind::Services, drain::SurgeKind::Quotas})
    engine_->setAccess(kind, drain::Access::Current);
  for (const auto& [kind, sizes] : inputs.workloadSizes) {
    engine_->replace(kind, sizes);
    engine_->setAccess(kind, drain::Access::Current);
  }
  engine_->setHeartbeatsLive(true);
  for (const model::Node& node : inputs.nodes) {
    nodes_[node.name] = node;
    // A node with a record may owe it to silence, so that one stays neither silent nor heard from.
    if (!node.record) engine_->put(model::Heartbeat{.node = node.name});
  }
}

void OfflineRun::feedTenants(const Inputs& inputs, const Overrides& overrides) {
  if (inputs.settings.platform) {
    tenants_[""] = {.config = {.policies = {*inputs.settings.platform}}, .grant = {.nodes = model::Selector{}}};
  }
  std::map<std::string, model::ConfigMap> configMaps = inputs.configMaps;
  for (const model::ConfigMap& tried : overrides.configMaps) configMaps[tried.ns] = tried;
  for (const auto& [ns, configMap] : configMaps) {
    const auto found = std::ranges::find(inputs.namespaces, ns, &model::Namespace::name);
    const model::Namespace home = found == inputs.namespaces.end() ? model::Namespace{.name = ns} : *found;
    engine_->put(home);
    TenantForecast& tenant = tenants_[ns];
    tenant.config = drain::readTenant(configMap, std::nullopt, inputs.settings);
    tenant.grant = policy::resolveGrant(home, inputs.settings);
    engine_->setPolicies(ns, tenant.config.policies, inputs.foreignTenants.contains(ns));
    engine_->setRollControl(ns, inputs.configMaps.contains(ns) ? inputs.configMaps.at(ns).rollControl : std::nullopt);
    engine_->setWorkloads(ns, tenant.config.workloads, inputs.foreignTenants.contains(ns));
  }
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
  const auto drains = [](const auto& record) { return record && record->state == model::NodeState::Draining; };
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
