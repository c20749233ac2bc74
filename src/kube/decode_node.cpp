#include "decode.hpp"
#include "decode_scheduling.hpp"
#include "draino/kube/annotations.hpp"
#include "draino/model/names.hpp"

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
  return {taint["key"].text(), taint["value"].text(), taint["effect"].text()};
}

void readNodeAnnotations(const Json& annotations, model::Node& node) {
  namespace names = model::names;
  node.ignored = node.labels.has(names::kIgnore, "true") || annotations[names::kIgnore].view() == "true";
  node.retryRequested = annotations[names::kDrainRetry].view() == "true";
  const Json text = annotations[names::kRecord];
  if (!text) return;
  if (auto record = decodeRecord(text.view())) {
    node.record = std::move(*record);
  } else {
    node.recordError = record.error().message;
  }
}

model::Node decodeNode(const Json& object) {
  const Json metadata = object["metadata"];
  const Json spec = object["spec"];
  model::Node node;
  node.name = metadata["name"].nonEmptyText();
  node.uid = metadata["uid"].text();
  node.resourceVersion = metadata["resourceVersion"].text();
  node.createdAt = metadata["creationTimestamp"].time().value_or(model::WallTime{});
  node.labels = metadata["labels"].labels();
  node.unschedulable = spec["unschedulable"].flag();
  node.taints = spec["taints"].map(decodeTaint);
  node.conditions = object["status"]["conditions"].map(decodeCondition);
  node.allocatable = decodeResources(object["status"]["allocatable"]);
  readNodeAnnotations(metadata["annotations"], node);
  return node;
}

}  // namespace

template <>
Kind<model::Node> kindOf() {
  return {{.apiVersion = "v1", .kind = "Node", .plural = "nodes", .pageSize = 250}, decodeNode};
}

}  // namespace draino::kube
