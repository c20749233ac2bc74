// The formats of `draino/turns` and `draino/roll-control`.

#include "annotations/turns.hpp"

#include <algorithm>

#include "draino/kube/annotations.hpp"

namespace draino::kube {
namespace {

// More than the service writes. A kubelet can annotate its own node.
constexpr std::size_t kMostTurnsBytes = std::size_t{128} * 1024;

model::NodeInfo readNodeInfo(const Json& json) {
  return {json["bootID"].text(), json["kubeletVersion"].text(), json["kernelVersion"].text(), json["osImage"].text()};
}

void writeNodeInfo(JsonWriter& json, std::string_view name, const model::NodeInfo& info) {
  if (info == model::NodeInfo()) return;
  json.beginObject(name).field("bootID", info.bootId).field("kubeletVersion", info.kubeletVersion);
  json.field("kernelVersion", info.kernelVersion).field("osImage", info.osImage).endObject();
}

model::TurnPod readTurnPod(const Json& json) {
  return {json["namespace"].text(), json["name"].text(), json["reason"].text(), json["obstacle"].text(),
          json["budget"].text()};
}

void writeFailure(JsonWriter& json, const model::TurnRecord& turn) {
  writeIfSet(json, "cause", turn.cause);
  writeIfSet(json, "reason", turn.reason);
  writeIfSet(json, "halts", turn.halts);
  writeIfSet(json, "excused", turn.excused);
  writeIfSet(json, "timesUnwell", turn.timesUnwell);
  writeIfSet(json, "timesPostponed", turn.timesPostponed);
  if (turn.pods.empty()) return;
  json.beginArray("pods");
  for (const model::TurnPod& pod : turn.pods) {
    json.beginObject().field("namespace", pod.ns).field("name", pod.name).field("reason", pod.reason);
    writeIfSet(json, "obstacle", pod.obstacle);
    writeIfSet(json, "budget", pod.budget);
    json.endObject();
  }
  json.endArray();
}

std::set<std::string> readSet(const Json& json) {
  const std::vector<std::string> texts = json.texts();
  return {texts.begin(), texts.end()};
}

model::RollControl readRollControl(const Json& root) {
  checkFormatVersion(root);
  const auto readPolicy = [](const Json& json) {
    return model::RollControl::OfPolicy{json["policy"].nonEmptyText(), json["roll"].text(), json["paused"].flag(),
                                        readSet(json["ignoredNamespaces"])};
  };
  return {root["policies"].map(readPolicy), readSet(root["excused"])};
}

}  // namespace

model::TurnRecord readTurn(const Json& json) {
  const auto* stage = std::ranges::find(model::kTurnStages, json["stage"].view());
  json["stage"].expect(stage != model::kTurnStages.end(), "a known stage");
  model::TurnRecord turn{.installation = json["installation"].text(),
                         .policy = json["policy"].nonEmptyText(),
                         .work = json["work"].texts(),
                         .stage = static_cast<model::TurnStage>(stage - model::kTurnStages.begin()),
                         .startedAt = storedTime(json["startedAt"]),
                         .drainedAt = storedTimeIfAny(json["drainedAt"]),
                         .workedAt = storedTimeIfAny(json["workedAt"]),
                         .endedAt = storedTimeIfAny(json["endedAt"]),
                         .since = storedTime(json["since"]),
                         .rollSince = storedTimeIfAny(json["rollSince"]),
                         .newestNodeAt = storedTimeIfAny(json["newestNodeAt"]).value_or(model::WallTime()),
                         .actions = json["actions"].texts(),
                         .before = readNodeInfo(json["before"]),
                         .after = readNodeInfo(json["after"]),
                         .podsMoved = storedCount(json["podsMoved"], 0),
                         .daemonSets = storedTimes(json["daemonSets"]),
                         .unreadyDaemonSets = json["unreadyDaemonSets"].texts(),
                         .cause = json["cause"].text(),
                         .reason = json["reason"].text(),
                         .pods = json["pods"].map(readTurnPod),
                         .halts = json["halts"].flag(),
                         .excused = json["excused"].flag(),
                         .timesUnwell = storedCount(json["timesUnwell"], 0),
                         .timesPostponed = storedCount(json["timesPostponed"], 0),
                         .wave = json["wave"].text(),
                         .canary = json["canary"].flag(),
                         .gangTurn = json["gangTurn"].text()};
  json["gangs"].forEachMember([&](std::string_view key, const Json& name) { turn.gangs.emplace(key, name.text()); });
  json["workloads"].forEachMember(
      [&](std::string_view key, const Json& ready) { turn.workloads.emplace(key, storedCount(ready, 0)); });
  return turn;
}

void writeTurn(JsonWriter& json, const model::TurnRecord& turn) {
  writeIfSet(json, "installation", turn.installation);
  json.field("policy", turn.policy).array("work", turn.work);
  json.field("stage", model::kTurnStages.at(static_cast<std::size_t>(turn.stage)));
  writeTime(json, "startedAt", turn.startedAt);
  writeTime(json, "drainedAt", turn.drainedAt);
  writeTime(json, "workedAt", turn.workedAt);
  writeTime(json, "endedAt", turn.endedAt);
  writeTime(json, "since", turn.since);
  writeTime(json, "rollSince", turn.rollSince);
  if (turn.newestNodeAt != model::WallTime()) writeTime(json, "newestNodeAt", turn.newestNodeAt);
  if (!turn.actions.empty()) json.array("actions", turn.actions);
  writeNodeInfo(json, "before", turn.before);
  writeNodeInfo(json, "after", turn.after);
  writeIfSet(json, "podsMoved", turn.podsMoved);
  writeIfSet(json, "wave", turn.wave);
  writeIfSet(json, "canary", turn.canary);
  writeIfSet(json, "gangTurn", turn.gangTurn);
  if (!turn.gangs.empty()) json.object("gangs", turn.gangs);
  if (!turn.workloads.empty()) json.object("workloads", turn.workloads);
  if (!turn.daemonSets.empty()) writeTimes(json, "daemonSets", turn.daemonSets);
  if (!turn.unreadyDaemonSets.empty()) json.array("unreadyDaemonSets", turn.unreadyDaemonSets);
  writeFailure(json, turn);
}

std::string encodeTurns(const model::Turns& turns) {
  JsonWriter json;
  json.beginObject().field("version", kFormatVersion).beginArray("turns");
  for (const model::TurnRecord& turn : turns) {
    writeTurn(json.beginObject(), turn);
    json.endObject();
  }
  return json.endArray().endObject().take();
}

model::Result<model::Turns> decodeTurns(std::string_view text) {
  if (text.size() > kMostTurnsBytes) return largerThan(kMostTurnsBytes);
  return decodeText(std::string(text), [](const Json& root) {
    checkFormatVersion(root);
    root["turns"].expect(root["turns"].size() <= model::kMostTurns, "a short list");
    return root["turns"].required().map(readTurn);
  });
}

std::string encodeRollControl(const model::RollControl& control) {
  JsonWriter json;
  json.beginObject().field("version", kFormatVersion).beginArray("policies");
  for (const model::RollControl::OfPolicy& each : control.policies) {
    json.beginObject().field("policy", each.policy).field("roll", each.roll).field("paused", each.paused);
    json.array("ignoredNamespaces", each.ignoredNamespaces).endObject();
  }
  return json.endArray().array("excused", control.excused).endObject().take();
}

model::RollControl decodeRollControl(std::string_view text) {
  auto control = text.size() > kMostRollControlBytes ? largerThan(kMostRollControlBytes)
                                                     : decodeText(std::string(text), readRollControl);
  return control ? std::move(*control) : model::RollControl{.error = control.error().message};
}

}  // namespace draino::kube
