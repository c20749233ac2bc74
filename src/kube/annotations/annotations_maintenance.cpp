// The formats of `draino/request`, `draino/history` and `draino/done`.

#include <algorithm>
#include <array>

#include "annotations/stored_values.hpp"
#include "draino/kube/annotations.hpp"
#include "draino/model/selector.hpp"
#include "draino/model/text.hpp"

namespace draino::kube {
namespace {

// Several times what the service writes. A kubelet can annotate its own node.
constexpr std::size_t kMostHistoryBytes = std::size_t{32} * 1024;
constexpr std::size_t kMostDoneBytes = std::size_t{96} * 1024;

using EvictKey = std::pair<std::string_view, bool model::EvictKinds::*>;
constexpr auto kEvictKeys = std::to_array<EvictKey>({{"evictDaemonSetPods", &model::EvictKinds::daemonSet},
                                                     {"evictStatefulSetPods", &model::EvictKinds::statefulSet},
                                                     {"evictEmptyDirPods", &model::EvictKinds::emptyDir},
                                                     {"evictUnreplicatedPods", &model::EvictKinds::unreplicated}});
constexpr auto kRequestKeys = std::to_array<std::string_view>({"version", "reason", "id", "then", "namespace"});

model::DrainRequest readRequest(const Json& root) {
  if (root["version"]) checkFormatVersion(root);
  model::DrainRequest request{root["reason"].nonEmptyText(), root["id"].text(), root["then"].text(),
                              root["namespace"].text()};
  root["id"].expect(!model::checkLabelValue(request.id), "a label's value");
  root["then"].expect(!model::checkLabelValue(request.then), "the name of an action");
  root["namespace"].expect(request.ns.empty() || model::isDnsLabel(request.ns), "the name of a namespace");
  // People write these by hand, and a misspelt key must not be passed over.
  root.forEachMember([&](std::string_view key, const Json& value) {
    if (const auto* evicts = std::ranges::find(kEvictKeys, key, &EvictKey::first); evicts != kEvictKeys.end()) {
      request.evict.*evicts->second = value.flag();
    } else if (std::ranges::count(kRequestKeys, key) == 0) {
      throw Malformed("the key " + model::quote(key) + " is unknown");
    }
  });
  return request;
}

model::PastCordon readPastCordon(const Json& json) {
  return {.cordonedAt = storedTime(json["cordonedAt"]),
          .lasted = storedDuration(json["duration"]),
          .policy = json["policy"].required().text(),
          .reason = json["reason"].text(),
          .podsMoved = storedCount(json["podsMoved"], 0),
          .ended = json["ended"].nonEmptyText(),
          .step = json["step"].text(),
          .planned = json["planned"].flag(),
          .actions = json["actions"].texts(),
          .request = json["request"].text(),
          .platformFault = json["platformFault"].flag()};
}

void writePastCordon(JsonWriter& json, const model::PastCordon& cordon) {
  json.beginObject().field("cordonedAt", model::formatTimestamp(cordon.cordonedAt));
  json.field("duration", model::formatDuration(cordon.lasted)).field("policy", cordon.policy);
  json.field("reason", cordon.reason).field("podsMoved", cordon.podsMoved).field("ended", cordon.ended);
  if (!cordon.step.empty()) json.field("step", cordon.step);
  if (cordon.planned) json.field("planned", true);
  if (!cordon.actions.empty()) json.array("actions", cordon.actions);
  if (!cordon.request.empty()) json.field("request", cordon.request);
  writeIfSet(json, "platformFault", cordon.platformFault);
  json.endObject();
}

}  // namespace

std::string encodeRequest(const model::DrainRequest& request) {
  JsonWriter json;
  json.beginObject().field("version", kFormatVersion).field("reason", request.reason);
  if (!request.id.empty()) json.field("id", request.id);
  if (!request.then.empty()) json.field("then", request.then);
  if (!request.ns.empty()) json.field("namespace", request.ns);
  for (const auto& [key, kind] : kEvictKeys) {
    if (request.evict.*kind) json.field(key, true);
  }
  return json.endObject().take();
}

model::Result<model::DrainRequest> decodeRequest(std::string_view text) {
  if (text.size() > kMostRequestBytes) return largerThan(kMostRequestBytes);
  text = model::trim(text);
  if (text.empty()) return model::Error{"it gives no reason"};
  if (!text.starts_with('{')) return model::DrainRequest{.reason = std::string(text)};
  return decodeText(std::string(text), readRequest);
}

std::string encodeHistory(const model::History& history) {
  JsonWriter json;
  json.beginObject().field("version", kFormatVersion).beginArray("cordons");
  for (const model::PastCordon& cordon : history) writePastCordon(json, cordon);
  return json.endArray().endObject().take();
}

model::Result<model::History> decodeHistory(std::string_view text) {
  if (text.size() > kMostHistoryBytes) return largerThan(kMostHistoryBytes);
  return decodeText(std::string(text), [](const Json& root) {
    checkFormatVersion(root);
    root["cordons"].expect(root["cordons"].size() <= model::kLongestHistory, "a list of up to 10");
    return root["cordons"].required().map(readPastCordon);
  });
}

std::string encodeDoneWork(const model::DoneWork& done) {
  JsonWriter json;
  writeTimes(json.beginObject().field("version", kFormatVersion), "work", done);
  return json.endObject().take();
}

model::Result<model::DoneWork> decodeDoneWork(std::string_view text) {
  if (text.size() > kMostDoneBytes) return largerThan(kMostDoneBytes);
  return decodeText(std::string(text), [](const Json& root) {
    checkFormatVersion(root);
    return storedTimes(root["work"].required());
  });
}

}  // namespace draino::kube
