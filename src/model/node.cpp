#include "draino/model/node.hpp"

#include "draino/model/names.hpp"

namespace draino::model {
namespace {

void applyAnnotations(const NodePatch& patch, Maintenance& target) {
  for (const auto& [key, value] : patch.annotations) value ? target.marks.set(key, *value) : target.marks.erase(key);
  for (const auto& [key, value] : patch.autoscalerMarks)
    value ? target.autoscalerMarks.set(key, *value) : target.autoscalerMarks.erase(key);
  if (patch.taints) target.taintedBy = patch.taintedBy;
  if (patch.history) {
    target.history = *patch.history;
    target.historyError.clear();
  }
  if (patch.done) {
    target.done = *patch.done;
    target.doneError.clear();
  }
  if (patch.turns) {
    target.turns = *patch.turns;
    target.turnsError.clear();
  }
  target.markKeys = patch.markKeys.value_or(target.markKeys);
  if (patch.request || patch.clearRequest) {
    target.request = patch.request;
    target.requestError.clear();
  }
  target.releaseRequested = patch.releaseRequested.value_or(target.releaseRequested);
}

}  // namespace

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

const Taint* Node::autoscalersTaint() const {
  for (const Taint& taint : taints) {
    if (taint.key == names::kClusterAutoscalerTaint || taint.key == names::kKarpenterTaint) return &taint;
  }
  return nullptr;
}

void NodePatch::applyTo(Node& target) const {
  target.unschedulable = unschedulable.value_or(target.unschedulable);
  target.legacyConditions = legacyConditions.value_or(target.legacyConditions);
  target.retryRequested &= !clearRetryRequest;
  for (const auto& [key, value] : labels) value ? target.labels.set(key, *value) : target.labels.erase(key);
  if (taints) target.taints = *taints;
  applyAnnotations(*this, target.maintenance);
  if (leavesRecord || keepsDamagedRecord) return;
  target.record = record;
  if (record) {
    target.labels.set(std::string(names::kState), std::string(toString(record->state)));
  } else {
    target.labels.erase(names::kState);
  }
}

}  // namespace draino::model
