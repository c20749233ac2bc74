#include "draino/plan/changes.hpp"

#include <fmt/core.h>

#include <map>

#include "draino/policy/keys.hpp"

namespace draino::plan {
namespace {

/// By subject, and then by field.
using Facts = std::map<std::string, std::map<std::string, std::string>>;

Facts policyFacts(const Forecast& forecast) {
  Facts facts;
  for (const auto& [ns, tenant] : forecast.tenants) {
    for (const policy::Policy& policy : tenant.config.policies) {
      for (const yaml::Node& key : policy::normalForm(policy).children) {
        facts["policy " + policy.id()][key.key] = key.isScalar() ? key.text : yaml::toJson(key);
      }
    }
    std::size_t number = 0;
    for (const yaml::Node& rule : policy::normalForm(tenant.config.workloads).children) {
      for (const yaml::Node& key : rule.children) {
        facts[fmt::format("workloads {}[{}]", ns, number)][key.key] = key.isScalar() ? key.text : yaml::toJson(key);
      }
      ++number;
    }
    for (const drain::PolicyReport& report : tenant.report.policies) {
      facts["policy " + report.id]["selectedNodes"] = std::to_string(report.selectedNodes);
    }
  }
  return facts;
}

void addPolicyChanges(const Facts& before, const Facts& after, std::vector<Change>& changes) {
  for (const auto& [subject, fields] : before) {
    if (!after.contains(subject)) changes.push_back({subject, "", "in force", "removed"});
  }
  for (const auto& [subject, fields] : after) {
    if (!before.contains(subject)) {
      changes.push_back({subject, "", "", "added"});
      continue;
    }
    std::map<std::string, std::pair<std::string, std::string>> values;
    for (const auto& [field, value] : before.at(subject)) values[field].first = value;
    for (const auto& [field, value] : fields) values[field].second = value;
    for (const auto& [field, both] : values) {
      if (both.first != both.second) changes.push_back({subject, field, both.first, both.second});
    }
  }
}

void addNodeChanges(const Forecast& before, const Forecast& after, std::vector<Change>& changes) {
  std::map<std::string, std::pair<Action, Action>> actions;
  for (const NodeForecast& node : before.nodes) actions[node.report.name] = {node.action, Action::None};
  for (const NodeForecast& node : after.nodes) {
    actions.try_emplace(node.report.name, Action::None, Action::None).first->second.second = node.action;
  }
  for (const auto& [node, both] : actions) {
    if (both.first == both.second) continue;
    changes.push_back(
        {"node " + node, "action", std::string(toString(both.first)), std::string(toString(both.second))});
  }
}

}  // namespace

std::vector<Change> changesBetween(const Forecast& before, const Forecast& after) {
  std::vector<Change> changes;
  addPolicyChanges(policyFacts(before), policyFacts(after), changes);
  addNodeChanges(before, after, changes);
  return changes;
}

}  // namespace draino::plan
