// The format of `draino/handover`.

#include "annotations/turns.hpp"
#include "draino/kube/annotations.hpp"

namespace draino::kube {
namespace {

std::size_t storedSize(const Json& value) {
  return static_cast<std::size_t>(storedCount(value, 0));
}

model::StoredTurn readStoredTurn(const Json& json) {
  return {.node = json["node"].nonEmptyText(),
          .uid = json["uid"].text(),
          .turn = readTurn(json),
          .controlPlane = json["controlPlane"].flag(),
          .needsReplacement = !json["autoscaled"].flag(),
          .gone = json["gone"].flag(),
          .witness = json["witness"].text(),
          .replacement = json["replacement"].text(),
          .othersReplacements = json["othersReplacements"].texts(),
          .taints = json["taints"].texts(),
          .wentUnwell = json["wentUnwell"].flag()};
}

void writeStoredTurn(JsonWriter& json, const model::StoredTurn& stored) {
  writeTurn(json.beginObject().field("node", stored.node).field("uid", stored.uid), stored.turn);
  writeIfSet(json, "controlPlane", stored.controlPlane);
  writeIfSet(json, "autoscaled", !stored.needsReplacement);
  writeIfSet(json, "gone", stored.gone);
  writeIfSet(json, "witness", stored.witness);
  writeIfSet(json, "replacement", stored.replacement);
  if (!stored.othersReplacements.empty()) json.array("othersReplacements", stored.othersReplacements);
  if (!stored.taints.empty()) json.array("taints", stored.taints);
  writeIfSet(json, "wentUnwell", stored.wentUnwell);
  json.endObject();
}

model::RollStart readRollStart(const Json& json) {
  model::RollStart roll{storedTime(json["since"]), storedSize(json["total"]), std::nullopt, json["witness"].text()};
  if (const Json gone = json["gone"]) {
    roll.gone = {storedSize(gone["done"]), storedSize(gone["failed"]), storedSize(gone["skipped"])};
  }
  return roll;
}

void writeRollStart(JsonWriter& json, const model::RollStart& roll) {
  json.field("since", model::formatTimestamp(roll.since)).field("total", roll.total);
  writeIfSet(json, "witness", roll.witness);
  if (!roll.gone) return;
  writeIfSet(json.beginObject("gone"), "done", roll.gone->done);
  writeIfSet(json, "failed", roll.gone->failed);
  writeIfSet(json, "skipped", roll.gone->skipped);
  json.endObject();
}

model::Handover readHandover(const Json& root) {
  checkFormatVersion(root);
  model::Handover handover{.lastDrainStarts = storedTimes(root["lastDrainStarts"]),
                           .turns = root["turns"].map(readStoredTurn),
                           .controlPlaneNodes = storedSize(root["controlPlaneNodes"])};
  root["rolls"].forEachMember(
      [&](std::string_view key, const Json& roll) { handover.rolls[std::string(key)] = readRollStart(roll); });
  root["alerts"].forEachMember([&](std::string_view policy, const Json& answer) {
    handover.alerts[std::string(policy)] = {answer["firing"].text(), answer["problem"].text()};
  });
  root["trippedZones"].forEach([&](const Json& zone) { handover.trippedZones.insert(zone.text()); });
  return handover;
}

}  // namespace

std::string encodeHandover(const model::Handover& handover) {
  JsonWriter json;
  writeTimes(json.beginObject().field("version", kFormatVersion), "lastDrainStarts", handover.lastDrainStarts);
  json.array("trippedZones", handover.trippedZones);
  if (!handover.rolls.empty()) {
    json.beginObject("rolls");
    for (const auto& [key, roll] : handover.rolls) {
      writeRollStart(json.beginObject(key), roll);
      json.endObject();
    }
    json.endObject();
  }
  if (!handover.alerts.empty()) {
    json.beginObject("alerts");
    for (const auto& [policy, answer] : handover.alerts) {
      json.beginObject(policy).field("firing", answer.firing).field("problem", answer.problem).endObject();
    }
    json.endObject();
  }
  if (!handover.turns.empty()) {
    json.beginArray("turns");
    for (const model::StoredTurn& turn : handover.turns) writeStoredTurn(json, turn);
    json.endArray();
  }
  writeIfSet(json, "controlPlaneNodes", handover.controlPlaneNodes);
  return json.endObject().take();
}

model::Result<model::Handover> decodeHandover(std::string_view text) {
  return decodeText(std::string(text), readHandover);
}

}  // namespace draino::kube
