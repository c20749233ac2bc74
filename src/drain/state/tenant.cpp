#include "draino/drain/tenant.hpp"

#include "draino/model/names.hpp"

namespace draino::drain {
namespace {

/// Selects no node, and protects every pod of its namespace.
policy::Policy protectingAll(const std::string& ns, const policy::Settings& settings) {
  policy::Policy policy = settings.defaults;
  policy.ns = ns;
  policy.name = "unreadable";
  policy.nodeSelector = {{{.key = std::string(model::names::kZone), .op = model::Requirement::Operator::In}}};
  policy.protectedPods = {policy::PodRule{.includeNamespaces = {ns}}};
  return policy;
}

}  // namespace

TenantConfig readTenant(const model::ConfigMap& configMap, const std::optional<std::string>& remembered,
                        const policy::Settings& settings) {
  policy::Parsed parsed = policy::parseConfigMap(configMap.data, configMap.ns, settings);
  TenantConfig config{.errors = std::move(parsed.errors), .warnings = std::move(parsed.warnings)};
  if (!config.errors.empty()) {
    const std::string* last = remembered ? &*remembered : configMap.annotations.find(model::names::kLastAccepted);
    if (last == nullptr) return config;
    parsed = policy::parseText(*last, configMap.ns, settings);
    if (!parsed.errors.empty()) {
      // A stricter release, or stricter flags, must not silently lift the protections in it.
      parsed = {.policies = {protectingAll(configMap.ns, settings)}, .acceptedText = *last};
      config.warnings.push_back({.message = "the last accepted text is not accepted now either, so every pod of this "
                                            "namespace is protected",
                                 .fix = "mend the errors"});
    }
  }
  config.policies = std::move(parsed.policies);
  config.workloads = std::move(parsed.workloads);
  config.acceptedText = std::move(parsed.acceptedText);
  return config;
}

model::Rare<model::RollControl> rollControlOf(const model::Rare<model::RollControl>& stored, bool textLacksTrigger) {
  if (!textLacksTrigger) return stored;
  model::RollControl control = stored.value_or({});
  control.lastTriggerRemoved = true;
  return control;
}

}  // namespace draino::drain
