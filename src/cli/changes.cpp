#include "changes.hpp"

#include <map>

#include "draino/policy/keys.hpp"

namespace draino::cli {
namespace {

/// By subject, and then by field.
using Facts = std::map<std::string, std::map<std::string, std::string>>;

Facts policyFacts(const plan::Forecast& forecast) {
  Facts facts;
  for (const auto& [ns, tenant] : forecast.tenants) {
    for (const policy::Policy& policy : tenant.config.policies) {
      for (const yaml::Node& key : policy::normalForm(policy).children) {
        facts["policy " + policy.id()][key.key] = key.isScalar() ? key.text : yaml::toJson(key);
      }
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

void addNodeChanges(const plan::Forecast& before, const plan::Forecast& after, std::vector<Change>& changes) {
  std::map<std::string, std::pair<plan::Action, plan::Action>> actions;
  for (const plan::NodeForecast& node : before.nodes) actions[node.report.name] = {node.action, plan::Action::None};
  for (const plan::NodeForecast& node : after.nodes) {
    actions.try_emplace(node.report.name, plan::Action::None, plan::Action::None).first->second.second = node.action;
  }
  for (const auto& [node, both] : actions) {
    if (both.first == both.second) continue;
    changes.push_back(
        {"node " + node, "action", std::string(toString(both.first)), std::string(toString(both.second))});
  }
}

}  // namespace

std::vector<Change> changesBetween(const plan::Forecast& before, const plan::Forecast& after) {
  std::vector<Change> changes;
  addPolicyChanges(policyFacts(before), policyFacts(after), changes);
  addNodeChanges(before, after, changes);
  return changes;
}

}  // namespace draino::cli
