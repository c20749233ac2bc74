#include "objects.hpp"

#include "draino/kube/json_writer.hpp"

namespace draino::sim {
namespace {

using kube::JsonWriter;
using model::formatTimestamp;

/// Leaves `metadata` open.
JsonWriter beginMetadata(const Meta& meta) {
  JsonWriter json;
  json.beginObject().beginObject("metadata").field("name", meta.name).field("uid", meta.uid);
  if (!meta.ns.empty()) json.field("namespace", meta.ns);
  json.field("resourceVersion", std::to_string(meta.servedVersion));
  json.field("creationTimestamp", formatTimestamp(meta.createdAt));
  json.object("labels", meta.labels).object("annotations", meta.annotations);
  return json;
}

void writePodSpec(JsonWriter& json, const Pod& pod) {
  json.beginObject("spec").field("nodeName", pod.node).field("terminationGracePeriodSeconds", pod.gracePeriod / 1s);
  if (pod.critical) json.field("priority", 2'000'000'000);
  if (pod.emptyDir) json.key("volumes").raw(R"([{"name":"scratch","emptyDir":{}}])");
  if (pod.toleratesCordon) {
    json.key("tolerations").raw(R"([{"key":"node.kubernetes.io/unschedulable","operator":"Exists"}])");
  }
  json.key("containers").raw(pod.occupies() ? R"([{"name":"main","resources":{"requests":{"cpu":"1"}}}])" : "[]");
  json.endObject();
}

}  // namespace

std::string toJson(const Node& node) {
  JsonWriter json = beginMetadata(node);
  json.endObject().beginObject("spec").field("unschedulable", node.unschedulable).beginArray("taints");
  for (const std::string& key : node.taints)
    json.beginObject().field("key", key).field("effect", "NoSchedule").endObject();
  json.endArray().endObject().beginObject("status");
  json.beginObject("allocatable").field("cpu", std::to_string(node.cpus)).field("pods", "110").endObject();
  json.beginArray("conditions");
  for (const auto& [type, condition] : node.conditions) {
    const std::string stamp = formatTimestamp(condition.stamp);
    json.beginObject().field("type", type).field("status", condition.status);
    json.field("lastHeartbeatTime", stamp).field("lastTransitionTime", stamp);
    json.field("reason", condition.reason).field("message", condition.message).endObject();
  }
  return json.endArray().endObject().endObject().take();
}

std::string toJson(const Pod& pod) {
  JsonWriter json = beginMetadata(pod);
  if (pod.deleteBy) {
    json.field("deletionTimestamp", formatTimestamp(*pod.deleteBy));
    json.field("deletionGracePeriodSeconds", pod.deletionGrace / 1s);
  }
  if (!pod.ownerKind.empty()) {
    json.beginArray("ownerReferences").beginObject().field("controller", true);
    json.field("kind", pod.ownerKind).field("uid", pod.workload).endObject().endArray();
  }
  writePodSpec(json.endObject(), pod);
  json.beginObject("status").field("phase", pod.running ? "Running" : "Pending");
  if (pod.running) json.key("conditions").raw(R"([{"type":"Ready","status":"True"}])");
  if (pod.unschedulable) {
    json.key("conditions").raw(R"([{"type":"PodScheduled","status":"False","reason":"Unschedulable"}])");
  }
  return json.endObject().endObject().take();
}

std::string toJson(const Namespace& ns) {
  return beginMetadata(ns).endObject().endObject().take();
}

std::string toJson(const ConfigMap& configMap) {
  JsonWriter json = beginMetadata(configMap);
  json.endObject().beginObject("data").field("config.yaml", configMap.edits.back()->text);
  return json.endObject().endObject().take();
}

std::string toJson(const Budget& budget) {
  JsonWriter json = beginMetadata(budget);
  json.endObject().beginObject("spec").beginObject("selector").beginObject("matchLabels").field("app", budget.name);
  json.endObject().endObject().endObject().beginObject("status").field("disruptionsAllowed", budget.disruptionsAllowed);
  return json.endObject().endObject().take();
}

std::string toJson(const Lease& lease) {
  JsonWriter json = beginMetadata(lease);
  json.endObject().beginObject("spec").field("holderIdentity", lease.holder);
  json.field("leaseDurationSeconds", lease.seconds).field("renewTime", lease.renewTime);
  return json.endObject().endObject().take();
}

}  // namespace draino::sim
