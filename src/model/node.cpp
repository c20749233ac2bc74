#include "draino/model/node.hpp"

#include "draino/model/names.hpp"

namespace draino::model {

std::string_view toString(ConditionStatus status) {
  switch (status) {
    case ConditionStatus::True: return "True";
    case ConditionStatus::False: return "False";
    case ConditionStatus::Unknown: break;
  }
  return "Unknown";
}

const Condition* Node::condition(std::string_view type) const {
  for (const Condition& candidate : conditions) {
    if (candidate.type == type) return &candidate;
  }
  return nullptr;
}

bool Node::ready() const {
  const Condition* found = condition("Ready");
  return found != nullptr && found->status == ConditionStatus::True;
}

void NodePatch::applyTo(Node& target) const {
  target.unschedulable = unschedulable.value_or(target.unschedulable);
  target.legacyConditions = legacyConditions.value_or(target.legacyConditions);
  target.retryRequested &= !clearRetryRequest;
  target.record = record;
  if (record) {
    target.labels.set(std::string(names::kState), std::string(toString(record->state)));
  } else {
    target.labels.erase(names::kState);
  }
}

}  // namespace draino::model
