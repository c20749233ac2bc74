#include "draino/model/node.hpp"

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

}  // namespace draino::model
