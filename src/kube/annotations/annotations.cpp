#include "draino/kube/annotations.hpp"

#include "annotations/stored_values.hpp"
#include "draino/kube/json.hpp"
#include "draino/kube/json_writer.hpp"
#include "draino/kube/lease.hpp"
#include "draino/model/names.hpp"
#include "draino/model/selector.hpp"

namespace draino::kube {
namespace {

model::NodeState storedState(const Json& value) {
  const auto state = model::parseNodeState(value.view());
  value.expect(state.has_value(), "a known state");
  return *state;
}

model::Repair readRepair(const Json& json) {
  json["actions"].expect(json["actions"].size() > 0, "a list of actions");
  return {.actions = json["actions"].texts(),
          .stage = json["stage"].nonEmptyText(),
          .startedAt = storedTime(json["startedAt"]),
          .bootId = json["bootID"].text(),
          .versions = json["versions"].text(),
          .annotations = json["annotations"].texts(),
          .sawUnwell = json["sawUnwell"].flag(),
          .created = json["created"].flag(),
          .problem = json["problem"].text()};
}

void writeRepair(JsonWriter& json, const model::Repair& repair) {
  json.beginObject("repair").array("actions", repair.actions);
  json.field("stage", repair.stage);
  json.field("startedAt", model::formatPreciseTimestamp(repair.startedAt));
  json.field("bootID", repair.bootId).field("versions", repair.versions);
  if (!repair.annotations.empty()) json.array("annotations", repair.annotations);
  if (repair.sawUnwell) json.field("sawUnwell", true);
  if (repair.created) json.field("created", true);
  if (!repair.problem.empty()) json.field("problem", repair.problem);
  json.endObject();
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
  if (record.state == model::NodeState::Cordoned && record.step == model::kAwaitingOwners && record.drainStartedAt) {
    record.state = model::NodeState::AwaitingOwners;
  }
  record.askedAt = storedTimes(root["askedAt"]);
  record.planned = root["planned"].flag();
  record.work = root["work"].texts();
  record.request = root["request"].text();
  record.retryFor = root["retryFor"].text();
  if (const Json repair = root["repair"]) record.repair = readRepair(repair);
  record.quarantined = root["quarantined"].flag();
  record.excludedFromLoadBalancers = root["excludedFromLoadBalancers"].flag();
  record.podsAtStart = storedCount(root["podsAtStart"], 0);
  return record;
}

model::Handover readHandover(const Json& root) {
  checkFormatVersion(root);
  model::Handover handover;
  handover.lastDrainStarts = storedTimes(root["lastDrainStarts"]);
  root["rolls"].forEachMember([&](std::string_view key, const Json& roll) {
    handover.rolls[std::string(key)] = {storedTime(roll["since"]),
                                        static_cast<std::size_t>(storedCount(roll["total"], 0))};
  });
  root["alerts"].forEachMember([&](std::string_view policy, const Json& answer) {
    handover.alerts[std::string(policy)] = {answer["firing"].text(), answer["problem"].text()};
  });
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
  if (record.planned) json.field("planned", true);
  if (!record.work.empty()) json.array("work", record.work);
  if (!record.request.empty()) json.field("request", record.request);
  if (!record.retryFor.empty()) json.field("retryFor", record.retryFor);
  if (record.repair) writeRepair(json, *record.repair);
  if (record.quarantined) json.field("quarantined", true);
  if (record.excludedFromLoadBalancers) json.field("excludedFromLoadBalancers", true);
  if (record.podsAtStart != 0) json.field("podsAtStart", record.podsAtStart);
  return json.endObject().take();
}

model::Result<model::Record> decodeRecord(std::string_view text) {
  return decodeText(std::string(text), readRecord);
}

std::string encodeHandover(const model::Handover& handover) {
  JsonWriter json;
  writeTimes(json.beginObject().field("version", kFormatVersion), "lastDrainStarts", handover.lastDrainStarts);
  json.array("trippedZones", handover.trippedZones);
  if (!handover.rolls.empty()) {
    json.beginObject("rolls");
    for (const auto& [key, roll] : handover.rolls) {
      json.beginObject(key).field("since", model::formatTimestamp(roll.since)).field("total", roll.total).endObject();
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
  return json.endObject().take();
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
