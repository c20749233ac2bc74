#include "commands/status/status_output.hpp"
#include "draino/status/problems.hpp"
#include "output/display.hpp"
#include "output/plan_output.hpp"
#include "output/work_output.hpp"

namespace draino::cli {
namespace {

constexpr std::size_t kMostNodesOfProblem = 20;

yaml::Node limitAsJson(const std::optional<status::Limit>& limit) {
  using yaml::Node;
  return limit ? Node::map().add("used", Node::number(limit->used)).add("limit", Node::number(limit->most)) : Node();
}

yaml::Node rollAsJson(const status::Policy& policy, const std::optional<drain::RollReport>& work) {
  if (!work) return {};
  yaml::Node json = workAsJson(policy.id, *work);
  json.add("held", textOrNull(policy.hold));
  return json.add("state", yaml::Node::string(workStateText(*work, policy.hold, policy.awaitsRelease)));
}

yaml::Node clusterAsJson(const status::Cluster& cluster) {
  using yaml::Node;
  Node json = Node::map();
  json.add("lease", Node::string(cluster.lease)).add("leader", textOrNull(cluster.leader));
  json.add("nodes", Node::number(cluster.nodes));
  json.add("cordons", limitAsJson(cluster.cordons)).add("drains", limitAsJson(cluster.drains));
  return json.add("paused", Node::boolean(cluster.paused)).add("trippedZones", textList(cluster.trippedZones));
}

yaml::Node tenantAsJson(const status::Tenant& tenant) {
  using yaml::Node;
  Node policies = Node::list();
  for (const status::Policy& policy : tenant.policies) {
    Node& entry = policies.children.emplace_back(Node::map());
    entry.add("policy", Node::string(policy.id)).add("selectedNodes", Node::number(policy.selectedNodes));
    entry.add("outsideGrant", Node::number(policy.outsideGrant));
    entry.add("cordons", limitAsJson(policy.cordons)).add("drains", limitAsJson(policy.drains));
    entry.add("roll", rollAsJson(policy, policy.roll));
    entry.add("plannedWork", rollAsJson(policy, policy.plannedWork));
  }
  Node json = Node::map();
  json.add("namespace", textOrNull(tenant.ns)).add("accepted", Node::boolean(tenant.accepted));
  json.add("errors", textList(tenant.errors)).add("warnings", textList(tenant.allWarnings()));
  json.add("requestWork", rollAsJson({.id = model::requestPolicyId(tenant.ns)}, tenant.requestWork));
  Node pods = Node::list();
  for (const drain::OwnedPod& pod : tenant.pods.value_or(std::vector<drain::OwnedPod>())) {
    Node& entry = pods.children.emplace_back(Node::map());
    entry.add("name", Node::string(pod.name)).add("node", Node::string(pod.node));
    entry.add("action", Node::string(toString(pod.action))).add("reason", Node::string(pod.reason));
  }
  json.add("policies", std::move(policies)).add("pods", std::move(pods)).add("morePods", Node::number(tenant.morePods));
  return json.add("updatedAt", textOrNull(tenant.updatedAt ? model::formatTimestamp(*tenant.updatedAt) : ""));
}

yaml::Node statusNodeAsJson(const status::View& view, const status::Node& node) {
  using yaml::Node;
  const auto timeOf = [](std::optional<model::WallTime> time) {
    return time ? Node::string(model::formatTimestamp(*time)) : Node();
  };
  Node json = Node::map();
  json.add("name", Node::string(node.name)).add("state", Node::string(node.state));
  json.add("policy", textOrNull(node.policy)).add("reason", Node::string(node.reason));
  json.add("step", textOrNull(node.step)).add("triggers", textList(node.triggers));
  if (!node.selectedBy.empty()) json.add("selectedBy", textList(node.selectedBy));
  json.add("cordonedAt", node.record ? timeOf(node.record->cordonedAt) : Node());
  json.add("drainStartedAt", node.record ? timeOf(node.record->drainStartedAt) : Node());
  json.add("why", textOrNull(node.why)).add("stuck", Node::boolean(status::isStuck(view, node)));
  json.add("uncordoned", Node::boolean(node.uncordoned));
  json.add("progress", node.progress ? Node::map()
                                           .add("moved", Node::number(node.progress->moved))
                                           .add("total", Node::number(node.progress->total))
                                     : Node());
  return json.add("pods", node.pods ? podPlansAsJson(*node.pods) : Node());
}

yaml::Node problemAsJson(status::Problem problem) {
  using yaml::Node;
  Node json = Node::map();
  json.add("kind", Node::string(problem.kind)).add("meaning", Node::string(problem.meaning));
  json.add("owner", textOrNull(problem.owner)).add("detail", Node::string(problem.detail));
  json.add("advice", Node::string(problem.advice)).add("command", textOrNull(problem.command));
  json.add("policy", textOrNull(problem.policy)).add("nodeCount", Node::number(problem.nodes.size()));
  problem.nodes.resize(std::min(problem.nodes.size(), kMostNodesOfProblem));
  return json.add("nodes", textList(problem.nodes));
}

}  // namespace

yaml::Node statusAsJson(const status::View& view) {
  using yaml::Node;
  Node tenants = Node::list();
  for (const status::Tenant& tenant : view.tenants) tenants.children.push_back(tenantAsJson(tenant));
  Node nodes = Node::list();
  for (const status::Node& node : view.nodes) nodes.children.push_back(statusNodeAsJson(view, node));
  Node json = Node::map();
  json.add("cluster", view.cluster ? clusterAsJson(*view.cluster) : Node()).add("tenants", std::move(tenants));
  Node problems = Node::list();
  for (status::Problem& problem : status::problemsOf(view))
    problems.children.push_back(problemAsJson(std::move(problem)));
  json.add("nodes", std::move(nodes)).add("problems", std::move(problems));
  return json.add("notes", textList(view.notes));
}

}  // namespace draino::cli
