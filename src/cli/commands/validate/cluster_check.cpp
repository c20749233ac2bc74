#include "commands/validate/cluster_check.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "draino/model/text.hpp"
#include "draino/policy/spelling.hpp"
#include "output/display.hpp"

namespace draino::cli {
namespace {

Finding clusterWarning(const std::string& file, const policy::Policy& policy, std::string_view problem,
                       std::string fix) {
  return {.severity = Finding::Severity::Warning,
          .file = file,
          .message = shown(fmt::format("{}: {}", policy.id(), problem)),
          .fix = std::move(fix)};
}

void checkConditions(const policy::Policy& policy, const std::string& file, const plan::Inputs& inputs,
                     ClusterCheck& check) {
  std::set<std::string_view> types;
  for (const model::Node& node : inputs.nodes) {
    for (const model::Condition& condition : node.conditions) types.insert(condition.type);
  }
  const std::vector<std::string_view> reported(types.begin(), types.end());
  for (const policy::ConditionTrigger& trigger : policy.conditions) {
    if (!types.insert(trigger.type).second) continue;
    check.unreportedConditions.push_back(trigger.type);
    std::string fix = "check its spelling, and that something such as node-problem-detector sets it";
    if (!reported.empty()) {
      const policy::Nearest nearest = policy::nearestName(trigger.type, reported);
      if (nearest.distance <= 2) fix = fmt::format("did you mean {}?", model::quote(nearest.name));
    }
    check.warnings.push_back(
        clusterWarning(file, policy, "no node reports the condition " + model::quote(trigger.type), std::move(fix)));
  }
}

void checkSelection(const policy::Policy& policy, const std::string& file, const plan::TenantForecast& tenant,
                    const plan::Inputs& inputs, ClusterCheck& check) {
  const auto report = std::ranges::find(tenant.report.policies, policy.id(), &drain::PolicyReport::id);
  check.selectedNodes = report->selectedNodes;
  check.outsideGrant = report->outsideGrant;
  if (!tenant.grant.nodes) {
    check.warnings.push_back(clusterWarning(file, policy, tenant.grant.problem, ""));
  } else if (const std::size_t outside = tenant.selectedOutsideGrant(policy, inputs.nodes); outside > 0) {
    check.warnings.push_back(
        clusterWarning(file, policy, fmt::format("selects {} outside its grant", counted(outside, "node", "nodes")),
                       "narrow the selector, or ask an admin to widen the grant, which is " +
                           shown(model::formatSelector(*tenant.grant.nodes))));
  } else if (check.selectedNodes == 0) {
    check.warnings.push_back(
        clusterWarning(file, policy, "selects no node", "compare the selector with kubectl get nodes --show-labels"));
  }
}

}  // namespace

std::string ClusterCheck::text() const {
  return fmt::format("  nodes selected: {}\n  nodes outside the grant: {}\n  would cordon now: {}\n", selectedNodes,
                     outsideGrant,
                     wouldCordon.empty() ? "none" : shown(fmt::format("{}", fmt::join(wouldCordon, ", "))));
}

yaml::Node ClusterCheck::json() const {
  using yaml::Node;
  Node map = Node::map();
  map.add("selectedNodes", Node::number(selectedNodes)).add("outsideGrant", Node::number(outsideGrant));
  return map.add("unreportedConditions", textList(unreportedConditions)).add("wouldCordon", textList(wouldCordon));
}

std::vector<ClusterCheck> checkInCluster(const FoundConfig& config, const std::string& file, const ClusterData& data) {
  const plan::Forecast forecast = plan::forecast(data.inputs, {.configMaps = {config.configMap}});
  std::vector<ClusterCheck> checks;
  for (const policy::Policy& policy : config.policies) {
    ClusterCheck& check = checks.emplace_back();
    checkSelection(policy, file, forecast.tenants.at(policy.ns), data.inputs, check);
    checkConditions(policy, file, data.inputs, check);
    for (const plan::NodeForecast& node : forecast.nodes) {
      if (node.cordons && std::ranges::count(node.report.triggered, policy.id()) > 0) {
        check.wouldCordon.push_back(node.report.name);
      }
    }
  }
  return checks;
}

}  // namespace draino::cli
