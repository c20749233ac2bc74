#include "decode.hpp"
#include "decode_scheduling.hpp"
#include "intern.hpp"

namespace draino::kube {
namespace {

model::SharedText internText(std::string_view text) {
  return model::SharedText(intern(std::string(text), std::hash<std::string_view>{}(text)));
}

std::shared_ptr<const model::Labels> internLabels(model::Labels labels) {
  std::size_t hash = 0;
  for (const auto& [key, value] : labels) hashInto(hash, key, value);
  return intern(std::move(labels), hash);
}

std::shared_ptr<const model::PodShape> internShape(model::PodShape shape) {
  std::size_t hash = 0;
  hashInto(hash, shape.ns, shape.controllerUid, shape.priority, shape.gracePeriod.count());
  for (const std::string& volume : shape.emptyDirs) hashInto(hash, volume);
  for (const model::Toleration& toleration : shape.tolerations) hashInto(hash, toleration.key, toleration.value);
  hashInto(hash, shape.requests.cpu, shape.requests.memory);
  for (const model::ClaimName& claim : shape.constraints.volumeClaims) hashInto(hash, claim.text);
  for (const auto& [key, value] : shape.constraints.nodeSelector) hashInto(hash, value);
  return intern(std::move(shape), hash);
}

model::Toleration decodeToleration(const Json& toleration) {
  return {toleration["key"].text(), toleration["operator"].view() == "Exists", toleration["value"].text(),
          toleration["effect"].text()};
}

model::PodShape decodeShape(const Json& metadata, const Json& spec, const Json& status) {
  model::PodShape shape;
  shape.ns = metadata["namespace"].text();
  metadata["ownerReferences"].forEach([&](const Json& owner) {
    if (!owner["controller"].flag()) return;
    shape.controllerKind = owner["kind"].text();
    shape.controllerUid = owner["uid"].text();
  });
  shape.mirror = metadata["annotations"].has("kubernetes.io/config.mirror");
  shape.priority = spec["priority"].int32();
  shape.gracePeriod = spec["terminationGracePeriodSeconds"].seconds(30);
  spec["volumes"].forEach([&](const Json& volume) {
    if (volume["emptyDir"]) shape.emptyDirs.push_back(volume["name"].text());
    if (volume["emptyDir"]["medium"].view() == "Memory") shape.memoryDirs.push_back(volume["name"].text());
  });
  shape.tolerations = spec["tolerations"].map(decodeToleration);
  shape.requests = decodeRequests(spec, status);
  shape.constraints = decodeConstraints(metadata, spec);
  return shape;
}

model::PodPhase decodePhase(std::string_view phase) {
  if (phase.empty() || phase == "Pending") return model::PodPhase::Pending;
  if (phase == "Running") return model::PodPhase::Running;
  if (phase == "Succeeded") return model::PodPhase::Succeeded;
  return phase == "Failed" ? model::PodPhase::Failed : model::PodPhase::Unknown;
}

bool isWorthKeeping(std::string_view annotation) {
  return annotation != "kubectl.kubernetes.io/last-applied-configuration";
}

model::Pod decodePod(const Json& object) {
  const Json metadata = object["metadata"];
  const Json spec = object["spec"];
  const Json status = object["status"];
  model::Pod pod;
  pod.name = metadata["name"].nonEmptyText();
  pod.uid = metadata["uid"].text();
  pod.node = internText(spec["nodeName"].view());
  if (const auto nominated = status["nominatedNodeName"].view(); pod.node.empty() && !nominated.empty()) {
    pod.nominatedNode = internText(nominated);
  }
  pod.shape = internShape(decodeShape(metadata, spec, status));
  pod.labels = internLabels(metadata["labels"].labels());
  pod.annotations = internLabels(metadata["annotations"].labels(isWorthKeeping));
  pod.createdAt = metadata["creationTimestamp"].time().value_or(model::WallTime{});
  pod.startedAt = status["startTime"].time();
  pod.deleteBy = metadata["deletionTimestamp"].time();
  pod.deletionGrace = metadata["deletionGracePeriodSeconds"].seconds();
  pod.phase = decodePhase(status["phase"].view());
  status["conditions"].forEach([&](const Json& condition) {
    if (condition["type"].view() == "Ready") pod.ready = condition["status"].view() == "True";
  });
  pod.parked = pod.node.empty() && isParked(spec, status);
  return pod;
}

}  // namespace

template <>
Kind<model::Pod> kindOf() {
  return {{.apiVersion = "v1", .kind = "Pod", .plural = "pods", .pageSize = 250}, decodePod};
}

}  // namespace draino::kube
