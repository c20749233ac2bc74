#include "commands/uninstall/left_policies.hpp"

#include <algorithm>
#include <iterator>

#include "draino/model/names.hpp"
#include "draino/policy/parse.hpp"

namespace draino::cli {

std::vector<policy::Policy> policiesLeftIn(const model::ConfigMap& configMap, const policy::Settings& settings) {
  std::vector<policy::Policy> policies = policy::parseConfigMap(configMap.data, configMap.ns, settings).policies;
  if (const std::string* accepted = configMap.annotations.find(model::names::kLastAccepted))
    std::ranges::move(policy::parseText(*accepted, configMap.ns, settings).policies, std::back_inserter(policies));
  return policies;
}

std::optional<model::RollControl> withRollsPaused(const model::ConfigMap& configMap, const policy::Settings& settings) {
  using Entry = model::RollControl::OfPolicy;
  const model::RollControl before = configMap.rollControl ? *configMap.rollControl : model::RollControl();
  // One that cannot be read pauses everything already.
  if (!before.error.empty()) return std::nullopt;
  model::RollControl after = before;
  for (const policy::Policy& policy : policiesLeftIn(configMap, settings)) {
    if (policy.roll.empty()) continue;
    const auto found = std::ranges::find(after.policies, policy.id(), &Entry::policy);
    Entry& entry =
        found != after.policies.end() ? *found : after.policies.emplace_back(Entry{policy.id(), policy.roll});
    entry.paused = true;
  }
  return after == before ? std::nullopt : std::optional(after);
}

}  // namespace draino::cli
