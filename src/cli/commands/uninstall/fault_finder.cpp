#include "commands/uninstall/fault_finder.hpp"

#include <algorithm>
#include <map>

#include "commands/uninstall/left_policies.hpp"
#include "draino/model/text.hpp"

namespace draino::cli {
namespace {

/// The agent goes with the service, so nobody says that the reboot which it asked for has happened.
bool isAnsweredByReboot(const MarkedNode& marked, std::string_view type) {
  return marked.hasRebooted() && std::ranges::count(marked.agentConditions, type) > 0;
}

/// Of a record's triggers only a condition, which it spells `Type=Status[,Duration]`, can be judged.
bool isSeenToBeClear(const MarkedNode& marked, std::string_view trigger) {
  const auto parts = model::split(trigger.substr(0, trigger.find(',')), '=');
  const model::Condition* condition = parts.size() == 2 ? marked.node.condition(parts.front()) : nullptr;
  if (condition == nullptr) return false;
  return isAnsweredByReboot(marked, condition->type) ||
         (condition->status != model::ConditionStatus::Unknown && model::toString(condition->status) != parts.back());
}

std::string lastingCause(const MarkedNode& marked) {
  const model::Record& record = *marked.node.record;
  std::vector<std::string_view> causes;
  if (record.adopted) causes = model::split(marked.node.legacyConditions, ';');
  if (!record.planned) causes.insert(causes.end(), record.triggers.begin(), record.triggers.end());
  for (const std::string_view cause : causes) {
    if (!cause.empty() && !isSeenToBeClear(marked, cause)) return std::string(cause);
  }
  return "";
}

std::string faultTriggerOf(const policy::Policy& policy, const MarkedNode& marked) {
  if (policy.planned) return "";
  for (const policy::ConditionTrigger& trigger : policy.conditions) {
    if (marked.node.condition(trigger.type) != nullptr && !isSeenToBeClear(marked, trigger.text()))
      return trigger.text();
  }
  for (const policy::TaintTrigger& trigger : policy.taints) {
    const auto matches = [&](const model::Taint& taint) { return trigger.matches(taint); };
    if (std::ranges::any_of(marked.node.taints, matches)) return "taint " + trigger.text();
  }
  return "";
}

/// The type of a condition that is True, and that some policy could take for a fault.
std::string suspectCondition(const MarkedNode& marked) {
  for (const model::Condition& each : marked.node.conditions) {
    const auto isCause = [&](const std::string& trigger) { return trigger.starts_with(each.type + '='); };
    if (each.status == model::ConditionStatus::True && each.type != "Ready" &&
        std::ranges::count(marked.serviceConditions, each.type) == 0 &&
        std::ranges::count(marked.agentConditions, each.type) == 0 &&
        std::ranges::none_of(marked.node.record->triggers, isCause))
      return each.type;
  }
  return "";
}

}  // namespace

model::Result<FaultFinder> FaultFinder::read(Source& source, const Service& service) {
  const policy::Settings& settings = service.settings;
  FaultFinder finder;
  finder.knowsFlags_ = service.flagsFrom != Service::FlagsFrom::Defaults;
  if (settings.platform) finder.policies_.push_back({*settings.platform, {model::Selector()}});
  if (settings.configName.empty()) return finder;

  const auto namespaces = source.listCluster<model::Namespace>();
  if (!namespaces.error.empty()) return model::Error{namespaces.error};
  const auto configMaps = source.listCluster<model::ConfigMap>({.name = settings.configName});
  if (!configMaps.error.empty()) return model::Error{configMaps.error};
  std::map<std::string, policy::Grant> grants;
  for (const model::Namespace& ns : namespaces.items) grants[ns.name] = policy::resolveGrant(ns, settings);
  for (const model::ConfigMap& configMap : configMaps.items) {
    for (policy::Policy& each : policiesLeftIn(configMap, settings))
      finder.policies_.push_back({std::move(each), grants[configMap.ns]});
  }
  return finder;
}

bool FaultFinder::knowsPoliciesOf(const model::Record& record) const {
  const auto knows = [&](const std::string& id) {
    return model::isRequestPolicy(id) ||
           std::ranges::any_of(policies_, [&](const GrantedPolicy& each) { return each.policy.id() == id; });
  };
  return knowsFlags_ && knows(record.policy) && std::ranges::all_of(record.otherPolicies, knows);
}

std::string FaultFinder::faultOf(const MarkedNode& marked) const {
  const model::Node& node = marked.node;
  const model::Record& record = *node.record;
  if (const std::string cause = lastingCause(marked); !cause.empty()) return "its fault may last: " + cause;
  for (const auto& [policy, grant] : policies_) {
    const bool covers = !policy.dryRun && grant.allows(node.labels) && policy.selects(node.labels);
    if (!covers && policy.id() != record.policy) continue;
    if (const std::string trigger = faultTriggerOf(policy, marked); !trigger.empty())
      return "it may have another fault: " + trigger;
  }
  if (const std::string type = knowsPoliciesOf(record) ? "" : suspectCondition(marked); !type.empty())
    return type + " is True, and the policies that would say whether that is a fault are gone";
  return !record.planned && record.triggers.empty() ? "its record names no cause" : "";
}

}  // namespace draino::cli
