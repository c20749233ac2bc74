#include "draino/drain/tenant.hpp"

#include "draino/model/names.hpp"

namespace draino::drain {

TenantConfig readTenant(const model::ConfigMap& configMap, const std::optional<std::string>& remembered,
                        const policy::Settings& settings) {
  policy::Parsed parsed = policy::parseConfigMap(configMap.data, configMap.ns, settings);
  TenantConfig config{.errors = std::move(parsed.errors), .warnings = std::move(parsed.warnings)};
  if (!config.errors.empty()) {
    const std::string* last = remembered ? &*remembered : configMap.annotations.find(model::names::kLastAccepted);
    if (last == nullptr) return config;
    parsed = policy::parseText(*last, configMap.ns, settings);
    if (!parsed.errors.empty()) return config;
  }
  config.policies = std::move(parsed.policies);
  config.acceptedText = std::move(parsed.acceptedText);
  return config;
}

}  // namespace draino::drain
