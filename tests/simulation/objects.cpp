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
  if (node.outdated) json.raw(R"({"key":"draino/outdated","effect":"PreferNoSchedule"})");
  json.endArray().endObject().beginObject("status");
  json.beginObject("nodeInfo").field("bootID", std::to_string(node.boots));
  json.field("kubeletVersion", node.oldKubelet ? "v1.33.4" : "v1.34.1").endObject();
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
  if (!pod.owner.kind.empty()) {
    json.beginArray("ownerReferences").beginObject().field("controller", true);
    json.field("kind", pod.owner.kind).field("name", pod.owner.name).field("uid", pod.owner.uid).endObject().endArray();
  }
  writePodSpec(json.endObject(), pod);
  json.beginObject("status").field("phase", pod.running ? "Running" : "Pending");
  if (pod.running) {
    json.beginArray("conditions").beginObject().field("type", "Ready").field("status", pod.ready() ? "True" : "False");
    json.field("lastTransitionTime", formatTimestamp(pod.readySince.value_or(pod.createdAt))).endObject().endArray();
  }
  if (pod.unschedulable) {
    json.key("conditions").raw(R"([{"type":"PodScheduled","status":"False","reason":"Unschedulable"}])");
  }
  return json.endObject().endObject().take();
}

std::string toJson(const PodSet& set) {
  JsonWriter json = beginMetadata(set);
  json.endObject().beginObject("spec").field("replicas", set.wanted).endObject();
  return json.beginObject("status").field("desiredNumberScheduled", set.wanted).endObject().endObject().take();
}

std::string toJson(const ReplicaSet& set) {
  return beginMetadata(set)
      .endObject()
      .beginObject("spec")
      .field("replicas", set.replicas)
      .endObject()
      .endObject()
      .take();
}

std::string toJson(const Deployment& deployment) {
  JsonWriter json = beginMetadata(deployment);
  json.field("generation", deployment.generation).endObject().beginObject("spec");
  json.field("replicas", deployment.replicas).field("paused", deployment.paused);
  json.field("minReadySeconds", deployment.minReady / 1s);
  json.beginObject("selector").beginObject("matchLabels").field("app", deployment.name).endObject().endObject();
  json.beginObject("strategy").field("type", deployment.recreates ? "Recreate" : "RollingUpdate");
  if (!deployment.recreates) {
    const Limit& surge = deployment.maxSurge;
    json.beginObject("rollingUpdate").field("maxUnavailable", deployment.maxUnavailable);
    json.key("maxSurge").raw(surge.percent ? '"' + surge.text() + '"' : surge.text()).endObject();
  }
  const Deployment::Status& status = deployment.status;
  json.endObject().endObject().beginObject("status").field("observedGeneration", status.observedGeneration);
  json.field("replicas", status.replicas).field("updatedReplicas", status.updated);
  return json.field("availableReplicas", status.available).endObject().endObject().take();
}

std::string toJson(const Service& service) {
  JsonWriter json = beginMetadata(service);
  return json.endObject().beginObject("spec").object("selector", service.selector).endObject().endObject().take();
}

std::string toJson(const Remediation& remediation) {
  JsonWriter json = beginMetadata(remediation);
  json.endObject().beginObject("status").beginArray("conditions").beginObject().field("type", "Succeeded");
  return json.field("status", remediation.succeeded).endObject().endArray().endObject().endObject().take();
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
  json.endObject().endObject().endObject().beginObject("status").field("disruptionsAllowed", budget.status.allowed);
  json.field("currentHealthy", budget.status.healthy).field("desiredHealthy", budget.status.desired);
  json.field("expectedPods", budget.status.expected);
  return json.endObject().endObject().take();
}

std::string toJson(const Lease& lease) {
  JsonWriter json = beginMetadata(lease);
  json.endObject().beginObject("spec").field("holderIdentity", lease.holder);
  json.field("leaseDurationSeconds", lease.seconds).field("renewTime", lease.renewTime);
  return json.endObject().endObject().take();
}

}  // namespace draino::sim
