#include <fmt/format.h>

#include <algorithm>

#include "draino/status/build.hpp"

namespace draino::status {
namespace {

void addListedNodes(const Tenant& tenant, View& view) {
  view.nodes = tenant.requests;
  for (const Policy& policy : tenant.policies) {
    view.nodes.insert(view.nodes.end(), policy.nodes.begin(), policy.nodes.end());
    if (policy.moreNodes == 0) continue;
    view.notes.push_back(fmt::format("{} has {} more node{} in progress", policy.id, policy.moreNodes,
                                     policy.moreNodes == 1 ? "" : "s"));
  }
}

}  // namespace

View buildFromStored(Tenant tenant, const Scope& scope) {
  View view;
  addListedNodes(tenant, view);
  const auto isListed = [&](const std::string& node) { return std::ranges::count(view.nodes, node, &Node::name) > 0; };
  if (!scope.node.empty()) {
    std::erase_if(view.nodes, [&](const Node& each) { return each.name != scope.node; });
    if (tenant.pods) std::erase_if(*tenant.pods, [&](const drain::OwnedPod& pod) { return pod.node != scope.node; });
  }
  for (const drain::OwnedPod& pod : tenant.pods.value_or(std::vector<drain::OwnedPod>())) {
    if ((scope.healthyNodes || !scope.node.empty()) && !isListed(pod.node)) {
      view.nodes.push_back(
          {pod.node, "unlisted", "",
           fmt::format("the platform or another team has cordoned it, and it holds pods of {}", tenant.ns)});
    }
    for (Node& node : view.nodes) {
      if (pod.obstacle && node.name == pod.node)
        node.blocking.push_back({tenant.ns, pod.name, pod.reason, pod.obstacle});
    }
  }
  if (!scope.node.empty() && view.nodes.empty()) {
    view.nodes.push_back(
        {scope.node, "unlisted", "",
         fmt::format("no policy of {} fires on it, or it is outside the grant, or the change is seconds old",
                     tenant.ns)});
  }
  view.tenants.push_back(std::move(tenant));
  view.findHolds();
  return view;
}

}  // namespace draino::status
