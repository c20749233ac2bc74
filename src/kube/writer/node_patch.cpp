#include "writer/node_patch.hpp"

#include "draino/kube/annotations.hpp"
#include "draino/kube/json_writer.hpp"
#include "draino/model/names.hpp"

namespace draino::kube {
namespace {

using KeyChanges = std::map<std::string, std::optional<std::string>>;

/// Empty text removes the key.
void setOrRemove(KeyChanges& changes, std::string_view key, std::string text) {
  changes[std::string(key)] = text.empty() ? std::nullopt : std::optional(std::move(text));
}

bool writesRecord(const model::NodePatch& patch) {
  return !patch.leavesRecord && !patch.keepsDamagedRecord;
}

KeyChanges annotationChanges(const model::NodePatch& patch) {
  namespace names = model::names;
  KeyChanges changes = patch.annotations;
  changes.insert(patch.autoscalerMarks.begin(), patch.autoscalerMarks.end());
  if (writesRecord(patch)) setOrRemove(changes, names::kRecord, patch.record ? encodeRecord(*patch.record) : "");
  if (patch.clearRetryRequest) setOrRemove(changes, names::kDrainRetry, "");
  if (patch.legacyConditions) setOrRemove(changes, names::kLegacyConditions, *patch.legacyConditions);
  if (patch.taints) setOrRemove(changes, names::kTaintedBy, patch.taintedBy);
  if (patch.history) setOrRemove(changes, names::kHistory, encodeHistory(*patch.history));
  if (patch.done) setOrRemove(changes, names::kDone, encodeDoneWork(*patch.done));
  if (patch.turns) setOrRemove(changes, names::kTurns, patch.turns->empty() ? "" : encodeTurns(*patch.turns));
  if (patch.markKeys) setOrRemove(changes, names::kMarks, *patch.markKeys);
  if (patch.clearRequest) setOrRemove(changes, names::kRequest, "");
  if (patch.request) setOrRemove(changes, names::kRequest, encodeRequest(*patch.request));
  if (patch.releaseRequested) setOrRemove(changes, names::kRelease, *patch.releaseRequested ? "true" : "");
  return changes;
}

void writeKeyChanges(JsonWriter& json, std::string_view name, const KeyChanges& changes) {
  if (changes.empty()) return;
  json.beginObject(name);
  for (const auto& [key, value] : changes) value ? json.field(key, *value) : json.key(key).null();
  json.endObject();
}

void writeTaints(JsonWriter& json, const std::vector<model::Taint>& taints) {
  json.beginArray("taints");
  for (const model::Taint& taint : taints) {
    json.beginObject().field("key", taint.key).field("effect", taint.effect);
    if (!taint.value.empty()) json.field("value", taint.value);
    if (!taint.timeAdded.empty()) json.field("timeAdded", taint.timeAdded);
    json.endObject();
  }
  json.endArray();
}

}  // namespace

std::string nodePatchBody(const model::NodePatch& patch) {
  KeyChanges labels = patch.labels;
  if (writesRecord(patch)) {
    setOrRemove(labels, model::names::kState, patch.record ? std::string(toString(patch.record->state)) : "");
  }
  JsonWriter json;
  json.beginObject().beginObject("metadata").field("resourceVersion", patch.resourceVersion);
  writeKeyChanges(json, "labels", labels);
  writeKeyChanges(json, "annotations", annotationChanges(patch));
  json.endObject();
  if (patch.unschedulable || patch.taints) {
    json.beginObject("spec");
    if (patch.unschedulable) json.field("unschedulable", *patch.unschedulable);
    if (patch.taints) writeTaints(json, *patch.taints);
    json.endObject();
  }
  return json.endObject().take();
}

}  // namespace draino::kube
