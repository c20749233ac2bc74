#include "decode/decode.hpp"
#include "decode/decode_scheduling.hpp"
#include "decode/object_fields.hpp"
#include "draino/kube/annotations.hpp"
#include "draino/model/names.hpp"
#include "interning/intern_labels.hpp"

namespace draino::kube {
namespace {

model::ConditionStatus decodeConditionStatus(std::string_view status) {
  if (status == "True") return model::ConditionStatus::True;
  return status == "False" ? model::ConditionStatus::False : model::ConditionStatus::Unknown;
}

model::Condition decodeCondition(const Json& condition) {
  return {condition["type"].text(), decodeConditionStatus(condition["status"].view()),
          condition["lastHeartbeatTime"].time(), condition["lastTransitionTime"].time()};
}

model::Taint decodeTaint(const Json& taint) {
  return {taint["key"].text(), taint["value"].text(), taint["effect"].text(), taint["timeAdded"].text()};
}

template <class Target, class Decode>
void readStored(const Json& text, Decode decode, Target& target, std::string& error) {
  if (!text) return;
  if (auto value = decode(text.view())) {
    target = std::move(*value);
  } else {
    error = value.error().message;
  }
}

std::string shortTextOf(const Json& value) {
  constexpr std::size_t kLongestValue = 200;
  return std::string(value.view().substr(0, kLongestValue));
}

model::Labels decodeAutoscalerMarks(const Json& annotations) {
  model::Labels marks;
  const auto read = [&](std::string_view key) {
    if (const Json value = annotations[key]) marks.set(std::string(key), shortTextOf(value));
  };
  for (const std::string_view key : model::names::kAutoscalerMarks) read(key);
  read(model::names::kOwnAutoscalerMarks);
  return marks;
}

model::DeclaredFeatures decodeDeclaredFeatures(const Json& names) {
  model::DeclaredFeatures declared = 0;
  names.forEach([&](const Json& each) {
    for (const auto& [name, feature] : model::features::kByName) declared |= each.view() == name ? feature : 0U;
  });
  return declared;
}

void readMaintenance(const Json& annotations, model::Node& node) {
  namespace names = model::names;
  model::Maintenance& found = node.maintenance;
  readStored(annotations[names::kRequest], decodeRequest, found.request, found.requestError);
  readStored(annotations[names::kHistory], decodeHistory, found.history, found.historyError);
  readStored(annotations[names::kDone], decodeDoneWork, found.done, found.doneError);
  readStored(annotations[names::kTurns], decodeTurns, found.turns, found.turnsError);
  if (const Json deadline = annotations[names::kDeadline]) found.deadline = shortTextOf(deadline);
  found.markKeys = annotations[names::kMarks].text();
  found.autoscalerMarks = decodeAutoscalerMarks(annotations);
  found.releaseRequested = annotations[names::kRelease].view() == "true";
  found.taintedBy = annotations[names::kTaintedBy].text();
  if (!node.record || !node.record->repair) return;
  for (const std::string& key : node.record->repair->annotations) {
    if (const Json value = annotations[key]) found.marks.set(key, value.text());
  }
}

void readNodeAnnotations(const Json& annotations, model::Node& node) {
  namespace names = model::names;
  node.ignored = node.labels.has(names::kIgnore, "true") || annotations[names::kIgnore].view() == "true";
  node.retryRequested = annotations[names::kDrainRetry].view() == "true";
  node.legacyConditions = annotations[names::kLegacyConditions].text();
  readStored(annotations[names::kRecord], decodeRecord, node.record, node.recordError);
  readMaintenance(annotations, node);
}

void readOwnCondition(const Json& condition, model::DrainConditions& own) {
  if (condition["reason"].view() != model::names::kConditionReason) return;
  const std::string_view type = condition["type"].view();
  const bool holds = condition["status"].view() == "True";
  if (type == model::names::kDrainInProgress) own.inProgress = holds;
  if (type == model::names::kDrained) own.drained = holds;
  if (type != model::names::kDrainScheduled) return;
  own.scheduled = holds;
  own.scheduledMessage = condition["message"].text();
}

model::Node decodeNode(const Json& object) {
  const Json metadata = object["metadata"];
  const Json spec = object["spec"];
  model::Node node;
  node.name = metadata["name"].nonEmptyText();
  node.uid = metadata["uid"].text();
  node.resourceVersion = metadata["resourceVersion"].text();
  node.createdAt = metadata["creationTimestamp"].time().value_or(model::WallTime{});
  node.labels = internEntries(metadata["labels"]);
  node.unschedulable = spec["unschedulable"].flag();
  node.taints = spec["taints"].map(decodeTaint);
  node.conditions = object["status"]["conditions"].map(decodeCondition);
  node.allocatable = decodeResources(object["status"]["allocatable"]);
  object["status"]["conditions"].forEach([&](const Json& each) {
    readOwnCondition(each, node.drainConditions);
    if (each["type"].view() == "VMEventScheduled" && each["status"].view() == "True")
      node.maintenance.scheduledEvent = shortTextOf(each["message"]);
  });
  const Json info = object["status"]["nodeInfo"];
  node.info = {info["bootID"].text(), info["kubeletVersion"].text(), info["kernelVersion"].text(),
               info["osImage"].text()};
  node.deleting = static_cast<bool>(metadata["deletionTimestamp"]);
  node.declaredFeatures = decodeDeclaredFeatures(object["status"]["declaredFeatures"]);
  readNodeAnnotations(metadata["annotations"], node);
  return node;
}

}  // namespace

template <>
Kind<model::Node> kindOf() {
  return {{.apiVersion = "v1", .kind = "Node", .plural = "nodes", .pageSize = 250, .fields = nodeFields()}, decodeNode};
}

}  // namespace draino::kube
