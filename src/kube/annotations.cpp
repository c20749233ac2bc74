#include "draino/kube/annotations.hpp"

#include <fmt/core.h>

#include "draino/kube/json.hpp"
#include "draino/kube/json_writer.hpp"
#include "draino/kube/lease.hpp"
#include "draino/model/names.hpp"
#include "draino/model/selector.hpp"

namespace draino::kube {
namespace {

constexpr int kFormatVersion = 1;

void checkFormatVersion(const Json& root) {
  const std::int64_t version = root["version"].required().integer();
  if (version == kFormatVersion) return;
  throw Malformed(fmt::format("version {} is not known: this release reads version {}", version, kFormatVersion));
}

model::WallTime storedTime(const Json& value) {
  const auto time = value.time();
  // An offset can push a time out of the years that can be written back.
  value.expect(time && model::parseTimestamp(model::formatTimestamp(*time)), "an RFC 3339 time");
  return *time;
}

int storedCount(const Json& value, int fallback) {
  const int count = value.int32(fallback);
  value.expect(count >= 0 && count <= 1'000'000'000, "a count");
  return count;
}

model::NodeState storedState(const Json& value) {
  const auto state = model::parseNodeState(value.view());
  value.expect(state.has_value(), "a known state");
  return *state;
}

model::Duration storedDuration(const Json& value) {
  const auto wait = model::parseDuration(value.view());
  value.expect(static_cast<bool>(wait), "a duration");
  return *wait;
}

model::Record readRecord(const Json& root) {
  checkFormatVersion(root);
  model::Record record;
  record.installation = root["installation"].required().text();
  record.installationNamespace = root["installationNamespace"].text();
  record.policy = root["policy"].required().text();
  record.state = storedState(root["state"]);
  record.ownCordon = root["ownCordon"].required().flag();
  record.adopted = root["adopted"].flag();
  record.cordonedAt = storedTime(root["cordonedAt"]);
  record.triggers = root["triggers"].texts();
  record.longestTrigger = storedDuration(root["longestTrigger"]);
  record.otherPolicies = root["otherPolicies"].texts();
  record.recentCordons = storedCount(root["recentCordons"], 1);
  if (const Json time = root["drainStartedAt"]) record.drainStartedAt = storedTime(time);
  record.toleratingPods = root["toleratingPods"].texts();
  if (const Json time = root["blockedAt"]) record.blockedAt = storedTime(time);
  record.timesBlocked = storedCount(root["timesBlocked"], 0);
  record.step = root["step"].text();
  root["askedAt"].forEachMember(
      [&](std::string_view uid, const Json& time) { record.askedAt.emplace(uid, storedTime(time)); });
  return record;
}

model::Handover readHandover(const Json& root) {
  checkFormatVersion(root);
  model::Handover handover;
  root["lastDrainStarts"].forEachMember(
      [&](std::string_view policy, const Json& time) { handover.lastDrainStarts.emplace(policy, storedTime(time)); });
  root["trippedZones"].forEach([&](const Json& zone) { handover.trippedZones.insert(zone.text()); });
  return handover;
}

model::Detachment readDetachment(const Json& root) {
  checkFormatVersion(root);
  model::Detachment detachment{root["installation"].nonEmptyText(), root["hash"].nonEmptyText(),
                               root["replicaSet"].nonEmptyText(), root["replicaSetUid"].nonEmptyText(),
                               storedTime(root["since"])};
  root["hash"].expect(!model::checkLabelValue(detachment.hash), "a label's value");
  root["replicaSet"].expect(detachment.replicaSet.ends_with('-' + detachment.hash), "a name that ends in the hash");
  return detachment;
}

void writeTimes(JsonWriter& json, std::string_view name, const std::map<std::string, model::WallTime>& times) {
  json.beginObject(name);
  for (const auto& [key, time] : times) json.field(key, model::formatPreciseTimestamp(time));
  json.endObject();
}

}  // namespace

std::string encodeRecord(const model::Record& record) {
  JsonWriter json;
  json.beginObject()
      .field("version", kFormatVersion)
      .field("installation", record.installation)
      .field("policy", record.policy)
      .field("state", model::toString(record.state))
      .field("ownCordon", record.ownCordon)
      .field("cordonedAt", model::formatPreciseTimestamp(record.cordonedAt))
      .array("triggers", record.triggers)
      .field("longestTrigger", model::formatDuration(record.longestTrigger))
      .field("recentCordons", record.recentCordons);
  if (!record.installationNamespace.empty()) json.field("installationNamespace", record.installationNamespace);
  if (record.adopted) json.field("adopted", true);
  if (!record.otherPolicies.empty()) json.array("otherPolicies", record.otherPolicies);
  if (record.drainStartedAt) json.field("drainStartedAt", model::formatPreciseTimestamp(*record.drainStartedAt));
  if (!record.toleratingPods.empty()) json.array("toleratingPods", record.toleratingPods);
  if (record.blockedAt) json.field("blockedAt", model::formatPreciseTimestamp(*record.blockedAt));
  if (record.timesBlocked != 0) json.field("timesBlocked", record.timesBlocked);
  if (!record.step.empty()) json.field("step", record.step);
  if (!record.askedAt.empty()) writeTimes(json, "askedAt", record.askedAt);
  return json.endObject().take();
}

model::Result<model::Record> decodeRecord(std::string_view text) {
  return decodeText(std::string(text), readRecord);
}

std::string encodeHandover(const model::Handover& handover) {
  JsonWriter json;
  writeTimes(json.beginObject().field("version", kFormatVersion), "lastDrainStarts", handover.lastDrainStarts);
  return json.array("trippedZones", handover.trippedZones).endObject().take();
}

model::Result<model::Handover> decodeHandover(std::string_view text) {
  return decodeText(std::string(text), readHandover);
}

std::string encodeDetachment(const model::Detachment& detachment) {
  JsonWriter json;
  json.beginObject().field("version", kFormatVersion).field("installation", detachment.installation);
  json.field("hash", detachment.hash).field("replicaSet", detachment.replicaSet);
  json.field("replicaSetUid", detachment.replicaSetUid).field("since", model::formatPreciseTimestamp(detachment.since));
  return json.endObject().take();
}

model::Result<model::Detachment> decodeDetachment(std::string_view text) {
  return decodeText(std::string(text), readDetachment);
}

bool isOfInstallation(const Lease& lease) {
  return lease.annotations.has(model::names::kFlags);
}

std::optional<Installation> installationOf(std::string_view status) {
  auto found = decodeText(std::string(status), [](const Json& root) {
    const Json installation = root["installation"];
    return Installation{installation["namespace"].nonEmptyText(), installation["name"].nonEmptyText()};
  });
  if (!found) return std::nullopt;
  return std::move(*found);
}

}  // namespace draino::kube
