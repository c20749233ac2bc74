#include "eligibility.hpp"

#include <algorithm>

namespace draino::capacity {

bool tolerates(const model::PodShape& shape, const model::Taint& taint) {
  return taint.effect == "PreferNoSchedule" ||
         std::ranges::any_of(shape.tolerations, [&](const auto& toleration) { return toleration.tolerates(taint); });
}

bool Eligibility::appliesTo(const model::PodShape& shape) const {
  return shape.constraints.nodeSelector == shape_.constraints.nodeSelector &&
         shape.constraints.nodeAffinity == shape_.constraints.nodeAffinity && shape.tolerations == shape_.tolerations;
}

Eligibility::Answer Eligibility::evaluate(const model::Node& node) const {
  const model::Constraints& wanted = shape_.constraints;
  const auto hasLabel = [&](const model::Labels::Entry& label) { return node.labels.has(label.first, label.second); };
  return {
      .known = true,
      .selector = std::ranges::all_of(wanted.nodeSelector, hasLabel),
      .affinity = !wanted.nodeAffinity || wanted.nodeAffinity->matches(node.name, node.labels),
      .taints = std::ranges::all_of(node.taints, [&](const model::Taint& taint) { return tolerates(shape_, taint); }),
  };
}

}  // namespace draino::capacity
