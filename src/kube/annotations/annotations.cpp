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
          .wasReady = json.has("wasReady") ? json["wasReady"].flag() : !json["sawUnwell"].flag(),
          .withdrawnAt = storedTimeIfAny(json["withdrawnAt"]),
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
  json.field("wasReady", repair.wasReady);
  writeTime(json, "withdrawnAt", repair.withdrawnAt);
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
  record.drainStartedAt = storedTimeIfAny(root["drainStartedAt"]);
  record.toleratingPods = root["toleratingPods"].texts();
  record.blockedAt = storedTimeIfAny(root["blockedAt"]);
  record.timesBlocked = storedCount(root["timesBlocked"], 0);
  record.step = root["step"].text();
  if (record.state == model::NodeState::Cordoned && record.step == model::kAwaitingOwners && record.drainStartedAt) {
    record.state = model::NodeState::AwaitingOwners;
  }
  record.askedAt = storedTimes(root["askedAt"]);
  record.planned = root["planned"].flag();
  record.work = root["work"].texts();
  record.request = root["request"].text();
  record.notice = root["notice"].text();
  record.assumedDeadline = storedTimeIfAny(root["assumedDeadline"]);
  if (const Json repair = root["repair"]) record.repair = readRepair(repair);
  record.quarantined = root["quarantined"].flag();
  record.excludedFromLoadBalancers = root["excludedFromLoadBalancers"].flag();
  record.excludedAt = storedTimeIfAny(root["excludedAt"]);
  record.quarantinedFor = root["quarantinedFor"].text();
  record.platformFault = root["platformFault"].flag();
  record.podsAtStart = storedCount(root["podsAtStart"], 0);
  record.gangTurn = root["gangTurn"].text();
  record.takenOnRetry = root["takenOnRetry"].flag();
  record.awaitsJobs = root["awaitsJobs"].flag();
  return record;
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
  writeTime(json, "drainStartedAt", record.drainStartedAt);
  if (!record.toleratingPods.empty()) json.array("toleratingPods", record.toleratingPods);
  writeTime(json, "blockedAt", record.blockedAt);
  if (record.timesBlocked != 0) json.field("timesBlocked", record.timesBlocked);
  if (!record.step.empty()) json.field("step", record.step);
  if (!record.askedAt.empty()) writeTimes(json, "askedAt", record.askedAt);
  if (record.planned) json.field("planned", true);
  if (!record.work.empty()) json.array("work", record.work);
  if (!record.request.empty()) json.field("request", record.request);
  writeIfSet(json, "notice", record.notice);
  writeTime(json, "assumedDeadline", record.assumedDeadline);
  if (record.repair) writeRepair(json, *record.repair);
  if (record.quarantined) json.field("quarantined", true);
  if (record.excludedFromLoadBalancers) json.field("excludedFromLoadBalancers", true);
  writeTime(json, "excludedAt", record.excludedAt);
  writeIfSet(json, "quarantinedFor", record.quarantinedFor);
  writeIfSet(json, "platformFault", record.platformFault);
  if (record.podsAtStart != 0) json.field("podsAtStart", record.podsAtStart);
  writeIfSet(json, "gangTurn", record.gangTurn);
  writeIfSet(json, "takenOnRetry", record.takenOnRetry);
  writeIfSet(json, "awaitsJobs", record.awaitsJobs);
  return json.endObject().take();
}

model::Result<model::Record> decodeRecord(std::string_view text) {
  return decodeText(std::string(text), readRecord);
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
