#include "eligibility.hpp"

#include <algorithm>

namespace draino::capacity {

bool tolerates(const model::PodShape& shape, const model::Taint& taint) {
  return taint.effect == "PreferNoSchedule" ||
         std::ranges::any_of(shape.tolerations, [&](const auto& toleration) { return toleration.tolerates(taint); });
}

Eligibility::Eligibility(const Inventory& inventory, const model::PodShape& shape, Effort& effort)
    : inventory_(inventory),
      shape_(shape),
      effort_(effort),
      steps_(shape.constraints.nodeSelector.size() + stepsOf(shape.constraints.nodeAffinity)),
      answers_(inventory.hosts.size()) {
  if (shape.constraints.neededFeatures == 0) return;
  effort_.spend(1 + inventory.hosts.size() / 8);
  for (const Host& host : inventory.hosts) {
    if (host.node) features_ |= host.node->declaredFeatures & shape.constraints.neededFeatures;
  }
}

bool Eligibility::appliesTo(const model::PodShape& shape) const {
  if (&shape == &shape_) return true;
  const std::size_t entries =
      shape.constraints.nodeSelector.size() + stepsOf(shape.constraints.nodeAffinity) + shape.tolerations.size();
  effort_.spend(1 + entries / 8);
  return shape.constraints.nodeSelector == shape_.constraints.nodeSelector &&
         shape.constraints.nodeAffinity == shape_.constraints.nodeAffinity && shape.tolerations == shape_.tolerations &&
         shape.constraints.neededFeatures == shape_.constraints.neededFeatures;
}

Eligibility::Answer Eligibility::evaluate(const model::Node& node) const {
  effort_.spend(steps_ + node.taints.size() * shape_.tolerations.size());
  const model::Constraints& wanted = shape_.constraints;
  const auto hasLabel = [&](const model::Labels::Entry& label) { return node.labels.has(label.first, label.second); };
  return {
      .known = true,
      .selector = std::ranges::all_of(wanted.nodeSelector, hasLabel),
      .affinity = !wanted.nodeAffinity || wanted.nodeAffinity->matches(node.name, node.labels),
      .taints = std::ranges::all_of(node.taints, [&](const model::Taint& taint) { return tolerates(shape_, taint); }),
      .features = (node.declaredFeatures & features_) == features_,
  };
}

}  // namespace draino::capacity
