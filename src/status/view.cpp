#include "draino/status/view.hpp"

#include <algorithm>

namespace draino::status {

std::size_t Node::podsToEvict() const {
  const auto evicted = [](const plan::PodForecast& pod) { return pod.report.action == drain::PodAction::Evict; };
  return pods ? static_cast<std::size_t>(std::ranges::count_if(*pods, evicted)) : 0;
}

std::vector<std::string> Tenant::allWarnings() const {
  std::vector<std::string> all = warnings;
  for (const Policy& policy : policies) {
    if (!policy.recycling.empty()) all.push_back("recyclePods waits: " + policy.recycling);
  }
  return all;
}

std::string View::holdOf(const Policy& policy) const {
  const Node* first = nullptr;
  for (const Node& node : nodes) {
    if (!node.planned || node.policy != policy.id) continue;
    if (node.state != "held") return {};
    if (first == nullptr) first = &node;
  }
  return first == nullptr ? "" : first->reason;
}

}  // namespace draino::status
