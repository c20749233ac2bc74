#include "work_answer.hpp"

#include "draino/model/text.hpp"
#include "stored_parts.hpp"

namespace draino::status {
namespace {

constexpr std::size_t kMostPageBytes = std::size_t{46} * 1024;
constexpr std::size_t kMostAnsweredFailures = 5;
constexpr std::size_t kMostAnsweredActions = 10;

/// A node chooses its versions' text. One of a usual length reaches a tenant as it reaches an admin.
void writeIfAny(kube::JsonWriter& json, std::string_view name, const std::string& text, std::size_t mostBytes = 256) {
  if (!text.empty()) json.field(name, text.size() > mostBytes ? model::printable(text, mostBytes) : text);
}

void writeVersions(kube::JsonWriter& json, std::string_view name, const model::NodeInfo& info) {
  json.beginObject(name);
  writeIfAny(json, "kubelet", info.kubeletVersion);
  writeIfAny(json, "kernel", info.kernelVersion);
  writeIfAny(json, "os", info.osImage);
  json.endObject();
}

model::NodeInfo readVersions(const kube::Json& json) {
  return {
      .kubeletVersion = json["kubelet"].text(), .kernelVersion = json["kernel"].text(), .osImage = json["os"].text()};
}

std::string encodeTurnReport(const drain::TurnReport& turn) {
  kube::JsonWriter json;
  json.beginObject().field("name", turn.node).field("outcome", toString(turn.outcome));
  writeIfAny(json, "reason", turn.reason, 2000);
  const auto writeTime = [&](std::string_view name, const std::optional<model::WallTime>& time) {
    if (time) json.field(name, model::formatTimestamp(*time));
  };
  writeTime("startedAt", turn.startedAt);
  writeTime("drainedAt", turn.drainedAt);
  writeTime("workedAt", turn.workedAt);
  writeTime("endedAt", turn.endedAt);
  writeVersions(json, "before", turn.before);
  writeVersions(json, "after", turn.after);
  json.field("podsMoved", turn.podsMoved).beginArray("actions");
  for (std::size_t index = 0; index < std::min(turn.actions.size(), kMostAnsweredActions); ++index)
    json.value(model::printable(turn.actions[index], 64));
  json.endArray();
  if (turn.gone) json.field("gone", true);
  writeIfAny(json, "replacement", turn.replacement);
  writeIfAny(json, "wave", turn.wave);
  if (turn.canary) json.field("canary", true);
  writeTime("deadline", turn.deadline);
  return json.endObject().take();
}

drain::TurnReport readTurnReport(const kube::Json& json) {
  using enum drain::TurnOutcome;
  return {.node = json["name"].text(),
          .outcome = readWord(json["outcome"], {Waiting, Done, Failed, Skipped}),
          .reason = json["reason"].text(),
          .startedAt = json["startedAt"].time(),
          .drainedAt = json["drainedAt"].time(),
          .workedAt = json["workedAt"].time(),
          .endedAt = json["endedAt"].time(),
          .before = readVersions(json["before"]),
          .after = readVersions(json["after"]),
          .podsMoved = json["podsMoved"].int32(),
          .actions = json["actions"].texts(),
          .gone = json["gone"].flag(),
          .replacement = json["replacement"].text(),
          .wave = json["wave"].text(),
          .canary = json["canary"].flag(),
          .deadline = json["deadline"].time()};
}

}  // namespace

kube::JsonWriter& writeWorkAnswer(kube::JsonWriter& json, const plan::Answer& answer) {
  const plan::Work& work = answer.work.value();
  drain::RollReport report = work.report;
  report.failures.resize(std::min(report.failures.size(), kMostAnsweredFailures));
  json.beginObject("work").field("policy", work.policy).object("rolls", work.rolls).field("dryRun", work.dryRun);
  json.field("textRejected", work.textRejected).field("editPending", work.editPending);
  json.field("canary", work.canary).field("soak", work.soak.count());
  if (work.finishBy) json.field("finishBy", model::formatTimestamp(*work.finishBy));
  writeIfAny(json, "pausedBy", work.pausedBy);
  writeWork(json, "report", work.policy, report);
  json.field("failureCount", work.failureCount).array("failureIds", work.failureIds);
  json.array("excusesInUse", work.excusesInUse).endObject().beginArray("turns");
  std::size_t listed = 0;
  for (; listed < answer.turns.size(); ++listed) {
    const std::string turn = encodeTurnReport(answer.turns[listed]);
    if (listed > 0 && json.text().size() + turn.size() > kMostPageBytes) break;
    json.raw(turn);
  }
  const bool cut = listed < answer.turns.size();
  json.endArray().field("partial", cut || answer.partial);
  return json.field("continueAfter", cut ? plan::pageKeyOf(answer.turns[listed - 1]) : answer.continueAfter);
}

plan::Answer readWorkAnswer(const kube::Json& json) {
  const kube::Json stored = json["work"];
  const std::vector<std::string> inUse = stored["excusesInUse"].texts();
  plan::Work work{{.report = readWork(stored["report"]).value_or(drain::RollReport()),
                   .editPending = stored["editPending"].flag(),
                   .failureIds = stored["failureIds"].texts(),
                   .failureCount = readCount(stored["failureCount"]),
                   .excusesInUse = {inUse.begin(), inUse.end()},
                   .pausedBy = stored["pausedBy"].text()},
                  stored["policy"].text()};
  for (const auto& [policy, roll] : stored["rolls"].labels()) work.rolls[std::string(policy)] = roll;
  work.dryRun = stored["dryRun"].flag();
  work.canary = readCount(stored["canary"]);
  work.soak = std::min<model::Duration>(model::Duration(readCount(stored["soak"])), std::chrono::years(100));
  work.finishBy = stored["finishBy"].time();
  work.textRejected = stored["textRejected"].flag();
  return {.id = json["id"].text(),
          .partial = json["partial"].flag(),
          .work = std::move(work),
          .turns = json["turns"].map(readTurnReport),
          .continueAfter = json["continueAfter"].text()};
}

}  // namespace draino::status
