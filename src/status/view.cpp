#include "draino/status/view.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace draino::status {

std::size_t Node::podsToEvict() const {
  const auto evicted = [](const plan::PodForecast& pod) { return pod.report.action == drain::PodAction::Evict; };
  return pods ? static_cast<std::size_t>(std::ranges::count_if(*pods, evicted)) : 0;
}

bool Node::awaitsRelease() const {
  return planned && why == toString(drain::Why::Drained) && drain::waitsForRelease(policy, reason);
}

std::vector<std::string> Tenant::allWarnings() const {
  std::vector<std::string> all = warnings;
  for (const Policy& policy : policies) {
    if (!policy.recycling.empty()) all.push_back("recyclePods waits: " + policy.recycling);
  }
  return all;
}

void View::findHolds() {
  std::map<std::string_view, std::string_view> holds;
  std::set<std::string_view> awaitingRelease;
  for (const Node& node : nodes) {
    if (!node.planned) continue;
    if (node.awaitsRelease()) awaitingRelease.insert(node.policy);
    holds.try_emplace(node.policy, node.reason);
    if (node.state != "held") holds[node.policy] = {};
  }
  for (Tenant& tenant : tenants) {
    for (Policy& policy : tenant.policies) {
      policy.hold = holds[policy.id];
      policy.awaitsRelease = awaitingRelease.contains(policy.id);
    }
  }
}

}  // namespace draino::status
