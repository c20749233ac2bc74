#include "rehearsal.hpp"

#include <algorithm>

#include "draino/model/names.hpp"

namespace draino::plan {
namespace {

// Only a guard against a fault in the core: a node needs a few patches and a placement.
constexpr std::size_t kMostStepsPerNode = 20;

model::Moment momentOf(const Scene& scene) {
  return {model::Instant(scene.time.time_since_epoch()), scene.time};
}

/// No time passes on paper, so at the real rate the evictions of a large drain would leave none for recyclePods.
policy::Settings withoutEvictionRate(policy::Settings settings) {
  settings.limits.evictionRate = 1e9;
  return settings;
}

}  // namespace

Rehearsal::Rehearsal(const Scene& scene, const Suppositions& suppositions)
    : engine_(withoutEvictionRate(scene.settings), {}, momentOf(scene)) {
  feedObjects(scene);
  feedTenants(scene, suppositions);
  for (const std::string& node : suppositions.triggeredNodes) engine_.supposeTriggered(node);
  engine_.takeOver(scene.handover);
  runUntilStill(momentOf(scene).steady);
  // The evictions that were never sent have spent nothing.
  engine_.replace(scene.budgets);
  for (auto& [ns, tenant] : tenants_) tenant.report = engine_.tenantReport(ns);
}

void Rehearsal::feedObjects(const Scene& scene) {
  engine_.replace(scene.namespaces);
  engine_.replace(scene.nodes);
  engine_.replace(scene.pods);
  engine_.replace(scene.budgets);
  for (const model::SupportingApi& api : model::supportingApis) {
    const auto found = scene.supporting.find(api.kind);
    found == scene.supporting.end() ? engine_.markUnavailable(api.kind) : engine_.replace(api.kind, found->second);
  }
  if (const auto rules = scene.supporting.find(model::SupportingKind::DeviceTaintRule);
      rules != scene.supporting.end()) {
    engine_.replace(rules->first, rules->second);
  }
  engine_.setHeartbeatsLive(true);
  for (const model::Node& node : scene.nodes) {
    nodes_[node.name] = node;
    // A node with a record may owe it to silence, so that one stays neither silent nor heard from.
    if (!node.record) engine_.put(model::Heartbeat{.node = node.name});
  }
}

void Rehearsal::feedTenants(const Scene& scene, const Suppositions& suppositions) {
  if (scene.settings.platform) {
    tenants_[""] = {.config = {.policies = {*scene.settings.platform}}, .grant = {.nodes = model::Selector{}}};
  }
  std::map<std::string, model::ConfigMap> configMaps = scene.configMaps;
  for (const model::ConfigMap& tried : suppositions.configMaps) configMaps[tried.ns] = tried;
  for (const auto& [ns, configMap] : configMaps) {
    const auto found = std::ranges::find(scene.namespaces, ns, &model::Namespace::name);
    const model::Namespace home = found == scene.namespaces.end() ? model::Namespace{.name = ns} : *found;
    engine_.put(home);
    TenantForecast& tenant = tenants_[ns];
    tenant.config = drain::readTenant(configMap, std::nullopt, scene.settings);
    tenant.grant = policy::resolveGrant(home, scene.settings);
    engine_.setPolicies(ns, tenant.config.policies, scene.foreignTenants.contains(ns));
  }
}

void Rehearsal::runUntilStill(model::Instant now) {
  for (std::size_t steps = 0; steps <= kMostStepsPerNode * nodes_.size(); ++steps) {
    const drain::Actions actions = engine_.step(true);
    for (const model::NodePatch& patch : actions.patches) apply(patch);
    for (const model::Eviction& eviction : actions.evictions) gracePeriods_[eviction.uid] = eviction.gracePeriod;
    if (actions.handover) engine_.handoverSaved(*actions.handover);
    const bool due = actions.wakeAt && *actions.wakeAt <= now;
    if (actions.patches.empty() && !actions.handover && !due) return;
  }
}

void Rehearsal::apply(const model::NodePatch& patch) {
  model::Node& node = nodes_.at(patch.node);
  Deeds& deeds = deeds_[patch.node];
  deeds.cordoned |= patch.unschedulable == true;
  deeds.uncordoned |= patch.unschedulable == false;
  const auto drains = [](const auto& record) { return record && record->state == model::NodeState::Draining; };
  deeds.startedDrain |= drains(patch.record) && !drains(node.record);
  deeds.released = !patch.record;

  node.resourceVersion += '+';
  patch.applyTo(node);
  if (deeds.uncordoned) {
    // As the node controller would.
    std::erase_if(node.taints, [](const auto& taint) { return taint.key == model::names::kUnschedulableTaint; });
  }
  engine_.finished(patch, {.resourceVersion = node.resourceVersion});
  engine_.put(node);
}

Deeds Rehearsal::deedsOn(const std::string& node) const {
  const auto found = deeds_.find(node);
  return found == deeds_.end() ? Deeds{} : found->second;
}

}  // namespace draino::plan
