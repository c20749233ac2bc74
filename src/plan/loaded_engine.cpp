#include "loaded_engine.hpp"

#include <algorithm>

namespace draino::plan {
namespace {

model::Namespace namespaceNamed(const Inputs& inputs, const std::string& ns) {
  const auto found = std::ranges::find(inputs.namespaces, ns, &model::Namespace::name);
  return found == inputs.namespaces.end() ? model::Namespace{.name = ns} : *found;
}

void feedObjects(drain::Engine& engine, const Inputs& inputs, const std::vector<capacity::PodPtr>& pods) {
  engine.replace(inputs.namespaces);
  engine.replace(inputs.nodes);
  engine.replace(pods);
  engine.replace(inputs.budgets);
  for (const model::SupportingApi& api : model::supportingApis) {
    const auto found = inputs.supporting.find(api.kind);
    if (found != inputs.supporting.end()) {
      engine.replace(api.kind, found->second);
    } else if (!api.isOptional()) {
      engine.markUnavailable(api.kind);
    }
  }
  if (inputs.deployments) {
    engine.replace(*inputs.deployments);
    engine.setAccess(drain::SurgeKind::Deployments, drain::Access::Current);
  }
  engine.replace(inputs.services);
  engine.replace(inputs.quotas);
  for (const auto kind : {drain::SurgeKind::Services, drain::SurgeKind::Quotas})
    engine.setAccess(kind, drain::Access::Current);
  for (const auto& [kind, sizes] : inputs.workloadSizes) {
    engine.replace(kind, sizes);
    engine.setAccess(kind, drain::Access::Current);
  }
  engine.setHeartbeatsLive(true);
  for (const model::Node& node : inputs.nodes) {
    // A node with a record may owe it to silence, so that one stays neither silent nor heard from.
    if (!node.record) engine.put(model::Heartbeat{.node = node.name});
  }
}

}  // namespace

Tenants readTenants(const Inputs& inputs, const Overrides& overrides) {
  Tenants tenants;
  if (inputs.settings.platform)
    tenants[""] = {.config = {.policies = {*inputs.settings.platform}}, .grant = {.nodes = model::Selector{}}};
  std::map<std::string, model::ConfigMap> configMaps = inputs.configMaps;
  for (const model::ConfigMap& tried : overrides.configMaps) configMaps[tried.ns] = tried;
  for (const auto& [ns, configMap] : configMaps) {
    tenants[ns] = {.config = drain::readTenant(configMap, std::nullopt, inputs.settings),
                   .grant = policy::resolveGrant(namespaceNamed(inputs, ns), inputs.settings)};
  }
  return tenants;
}

std::vector<capacity::PodPtr> sharedPodsOf(const Inputs& inputs) {
  std::vector<capacity::PodPtr> pods;
  pods.reserve(inputs.pods.size());
  for (const model::Pod& pod : inputs.pods) pods.push_back(std::make_shared<const model::Pod>(pod));
  return pods;
}

std::unique_ptr<drain::Engine> loadEngine(const Inputs& inputs, policy::Settings settings, const Tenants& tenants,
                                          const std::vector<capacity::PodPtr>& pods) {
  if (settings.platform) settings.platform = tenants.at("").config.policies.front();
  std::unique_ptr<drain::Engine> engine = drain::Engine::create(std::move(settings), {}, momentOf(inputs));
  feedObjects(*engine, inputs, pods);
  for (const auto& [ns, tenant] : tenants) {
    if (ns.empty()) continue;
    const model::Namespace home = namespaceNamed(inputs, ns);
    engine->put(home);
    engine->setPolicies(ns, tenant.config.policies, inputs.foreignTenants.contains(ns));
    const auto stored = inputs.configMaps.contains(ns) ? inputs.configMaps.at(ns).rollControl : std::nullopt;
    engine->setRollControl(ns, drain::rollControlOf(stored, tenant.config.lacksTrigger()));
    engine->setWorkloads(ns, tenant.config.workloads, inputs.foreignTenants.contains(ns));
  }
  engine->beginRollsAtOnce();
  return engine;
}

}  // namespace draino::plan
