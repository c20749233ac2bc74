#include "writer/pod_patch.hpp"

#include "draino/kube/annotations.hpp"
#include "draino/kube/json_writer.hpp"
#include "draino/model/names.hpp"

namespace draino::kube {
namespace {

void writeController(JsonWriter& json, const model::Pod& pod, std::string_view kind, std::string_view name,
                     std::string_view uid) {
  json.beginArray("ownerReferences");
  if (const std::string& old = pod.shape->controllerUid; !old.empty() && old != uid) {
    json.beginObject().field("$patch", "delete").field("uid", old).endObject();
  }
  json.beginObject().field("apiVersion", "apps/v1").field("kind", kind).field("name", name).field("uid", uid);
  json.field("controller", true).field("blockOwnerDeletion", true).endObject().endArray();
}

}  // namespace

std::string podPatchBody(const model::PodPatch& patch) {
  namespace names = model::names;
  using enum model::PodPatch::Kind;
  const model::Pod& pod = *patch.pod;
  JsonWriter json;
  json.beginObject().beginObject("metadata");
  json.field("resourceVersion", std::to_string(pod.version)).field("uid", pod.uid.text());
  switch (patch.kind) {
    case Detach:
      writeController(json, pod, "Deployment", model::deploymentOf(pod), patch.deploymentUid);
      json.beginObject("labels").key(names::kPodTemplateHash).null().endObject();
      json.beginObject("annotations").field(names::kDetached, encodeDetachment(patch.detachment));
      break;
    case Attach:
      writeController(json, pod, "ReplicaSet", pod.shape->detachment->replicaSet, pod.shape->detachment->replicaSetUid);
      json.beginObject("labels").field(names::kPodTemplateHash, pod.shape->detachment->hash).endObject();
      [[fallthrough]];
    case RemoveDetachment: json.beginObject("annotations").key(names::kDetached).null(); break;
    case RequestEviction:
      json.beginObject("annotations").field(names::kEvictionRequested, patch.requestId);
      json.field(names::kEvictionDeadline, model::formatTimestamp(patch.deadline));
      break;
    case WithdrawRequest:
      json.beginObject("annotations").key(names::kEvictionRequested).null().key(names::kEvictionDeadline).null();
      json.key(names::kEvictionReady).null();
      break;
  }
  return json.endObject().endObject().endObject().take();
}

}  // namespace draino::kube
