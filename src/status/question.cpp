#include "draino/status/question.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "draino/kube/annotations.hpp"
#include "draino/kube/json.hpp"
#include "draino/kube/json_writer.hpp"
#include "draino/model/selector.hpp"
#include "draino/model/text.hpp"
#include "roll_answer.hpp"
#include "stored_parts.hpp"
#include "work_answer.hpp"

namespace draino::status {
namespace {

using kube::Json;
using kube::JsonWriter;

constexpr int kQuestionVersion = 1;
// The rest of the 48 KiB is for the texts.
constexpr std::size_t kMostListBytes = std::size_t{36} * 1024;
constexpr std::size_t kMostChangeBytes = std::size_t{8} * 1024;
constexpr std::size_t kMostTextBytes = std::size_t{10} * 1024;
constexpr std::size_t kMostNodeBytes = std::size_t{12} * 1024;
constexpr std::size_t kMostAdviceBytes = std::size_t{6} * 1024;
constexpr std::size_t kLongestSelector = 1024;
constexpr std::size_t kLongestName = 300;

/// In the order of Question::Command.
constexpr auto kCommandNames =
    std::to_array<std::string_view>({"plan", "audit", "history", "drain", "release", "roll", "turns", "moves"});

template <class T>
T orThrow(model::Result<T> result) {
  if (!result) throw kube::Malformed(result.error().message);
  return std::move(*result);
}

JsonWriter beginMessage(std::string_view id) {
  JsonWriter json;
  json.beginObject().field("version", kQuestionVersion).field("id", id);
  return json;
}

void expectKnownVersion(const Json& json) {
  json["version"].expect(json["version"].integer() == kQuestionVersion, "a known version");
}

/// Writes the items for as long as the text stays within `mostBytes`. Returns how many were left out.
template <class Item, class Write>
std::size_t writeWithin(JsonWriter& json, std::string_view name, const std::vector<Item>& items, std::size_t mostBytes,
                        Write write) {
  json.beginArray(name);
  std::size_t left = items.size();
  for (const Item& item : items) {
    JsonWriter one;
    write(one, item);
    if (json.text().size() + one.text().size() > mostBytes) break;
    json.raw(one.text());
    --left;
  }
  json.endArray();
  return left;
}

void writeText(JsonWriter& json, const std::string& text) {
  json.value(model::printable(text, 600));
}

void writeOutage(JsonWriter& json, const drain::Outage& outage) {
  json.beginObject().field("namespace", outage.ns).field("workload", outage.workload);
  json.field("cause", model::printable(outage.cause, 600)).endObject();
}

drain::Outage readOutage(const Json& json) {
  return {json["namespace"].text(), json["workload"].text(), json["cause"].text()};
}

void writeMove(JsonWriter& json, const plan::Move& move) {
  json.beginObject().field("node", move.node);
  if (move.begun) json.field("begun", true);
  if (move.from) json.field("from", model::formatTimestamp(*move.from));
  if (move.until) json.field("until", model::formatTimestamp(*move.until));
  json.endObject();
}

plan::Move readMove(const Json& json) {
  return {json["node"].text(), json["begun"].flag(), json["from"].time(), json["until"].time()};
}

void writeSuggested(JsonWriter& json, const plan::Suggested& suggested) {
  json.beginObject().field("where", suggested.where).field("setting", suggested.setting);
  json.field("loses", suggested.loses).endObject();
}

plan::Suggested readSuggested(const Json& json) {
  return {json["where"].text(), json["setting"].text(), json["loses"].text()};
}

void writePodForecast(JsonWriter& json, const plan::PodForecast& pod) {
  const drain::PodReport& report = pod.report;
  json.beginObject().field("namespace", report.ns).field("name", report.name).field("action", toString(report.action));
  json.field("reason", model::printable(report.reason, 600)).field("gracePeriodSeconds", report.gracePeriod.count());
  json.field("destination", pod.destination).field("occupies", report.occupies).endObject();
}

plan::PodForecast readPodForecast(const Json& json) {
  return {{.ns = json["namespace"].text(),
           .name = json["name"].text(),
           .action = readPodAction(json["action"]),
           .reason = json["reason"].text(),
           .gracePeriod = std::chrono::seconds(readCount(json["gracePeriodSeconds"])),
           .occupies = json["occupies"].flag()},
          json["destination"].text()};
}

void writeNodeForecast(JsonWriter& json, const plan::NodeForecast& node) {
  const drain::NodeReport& report = node.report;
  json.beginObject().field("name", report.name).field("policy", report.policy).field("action", toString(node.action));
  json.field("reason", model::printable(node.reason, 1200)).field("why", toString(report.reason.why));
  json.field("fits", toString(node.fits)).field("cordons", node.cordons);
  json.field("obstacle", model::printable(node.obstacle, 600)).field("goesAhead", node.goesAhead);
  if (node.turn > 0) json.field("order", node.turn);
  if (!report.actions.empty()) json.array("actions", report.actions);
  if (report.notice) json.field("notice", true);
  writeWithin(json, "triggers", report.triggers, json.text().size() + 1024, writeText);
  if (!node.outages.empty()) writeWithin(json, "outages", node.outages, kMostNodeBytes / 2, writeOutage);
  json.field("morePods", node.morePods + writeWithin(json, "pods", node.pods, kMostNodeBytes, writePodForecast));
  json.endObject();
}

plan::NodeForecast readNodeForecast(const Json& json) {
  using capacity::Verdict;
  using plan::Action;
  const drain::ReasonInfo* why = drain::reasonNamed(json["why"].view());
  return {.report = {.name = json["name"].text(),
                     .policy = json["policy"].text(),
                     .reason = {why == nullptr ? drain::Why::Writing : why->why},
                     .triggers = json["triggers"].texts(),
                     .planned = json.has("order"),
                     .actions = json["actions"].texts(),
                     .notice = json["notice"].flag()},
          .action = readWord(json["action"], {Action::None, Action::Drain, Action::Act, Action::Cordon, Action::Hold,
                                              Action::Uncordon}),
          .reason = json["reason"].text(),
          .cordons = json["cordons"].flag(),
          .fits = readWord(json["fits"], {Verdict::Unknown, Verdict::Yes, Verdict::No}),
          .obstacle = json["obstacle"].text(),
          .goesAhead = json["goesAhead"].flag(),
          .pods = json["pods"].map(readPodForecast),
          .morePods = readCount(json["morePods"]),
          .turn = readCount(json["order"]),
          .outages = json["outages"].map(readOutage)};
}

void writeStanding(JsonWriter& json, const plan::NodeStanding& node) {
  json.beginObject().field("name", node.name);
  if (!node.state.empty()) {
    json.field("state", node.state).field("step", model::printable(node.step, 64)).field("planned", node.planned);
    json.field("triggers", model::printable(node.triggers, 100));
    json.field("cordonedFor", model::printable(node.cordonedFor, 64));
  }
  if (node.request) json.field("request", *node.request);
  if (node.turn) {
    json.beginObject("turn").field("ofRequest", node.turn->ofRequest);
    json.field("failure", model::printable(node.turn->failure, 200)).endObject();
  }
  if (node.releasing) json.field("releasing", true);
  if (node.unschedulable) json.field("unschedulable", true);
  if (!node.history.empty()) json.field("history", kube::encodeHistory(node.history));
  if (!node.historyError.empty()) json.field("historyError", model::printable(node.historyError));
  json.endObject();
}

plan::NodeStanding readStanding(const Json& json) {
  plan::NodeStanding node{.name = json["name"].text(),
                          .state = json["state"].text(),
                          .step = json["step"].text(),
                          .triggers = json["triggers"].text(),
                          .planned = json["planned"].flag(),
                          .cordonedFor = json["cordonedFor"].text(),
                          .releasing = json["releasing"].flag(),
                          .unschedulable = json["unschedulable"].flag(),
                          .historyError = json["historyError"].text()};
  if (json["request"]) node.request = json["request"].text();
  if (json["turn"]) node.turn = {json["turn"]["ofRequest"].flag(), json["turn"]["failure"].text()};
  if (json["history"]) node.history = orThrow(kube::decodeHistory(json["history"].view()));
  return node;
}

void writeChange(JsonWriter& json, const plan::Change& change) {
  json.beginObject().field("subject", change.subject).field("field", change.field);
  json.field("before", model::printable(change.before, 600)).field("after", model::printable(change.after, 600));
  json.endObject();
}

plan::Change readChange(const Json& json) {
  return {json["subject"].text(), json["field"].text(), json["before"].text(), json["after"].text()};
}

void writeFinding(JsonWriter& json, const plan::AuditFinding& finding) {
  json.beginObject().field("namespace", finding.ns).field("workload", finding.workload).field("pods", finding.pods);
  json.field("nodes", finding.nodes).field("cause", finding.cause).field("fix", finding.fix).endObject();
}

plan::AuditFinding readFinding(const Json& json) {
  return {json["namespace"].text(), json["workload"].text(), readCount(json["pods"]),
          readCount(json["nodes"]), json["cause"].text(),    json["fix"].text()};
}

}  // namespace

std::string encode(const plan::Question& question) {
  JsonWriter json = beginMessage(question.id);
  json.field("command", kCommandNames.at(static_cast<std::size_t>(question.command)));
  if (!question.nodes.empty()) json.array("nodes", question.nodes);
  if (question.config) json.object("config", *question.config);
  if (question.selector) json.field("selector", model::formatSelector(*question.selector));
  if (question.request) json.field("request", kube::encodeRequest(*question.request));
  if (!question.policy.empty()) json.field("policy", question.policy);
  if (!question.after.empty()) json.field("after", question.after);
  if (!question.assume.empty()) json.field("assume", question.assume);
  return json.endObject().take();
}

model::Result<plan::Question> decodeQuestion(std::string_view text) {
  if (text.size() > kMostQuestionBytes) return model::Error{"it is too large"};
  return kube::decodeText(std::string(text), [](const Json& json) {
    expectKnownVersion(json);
    const auto* command = std::ranges::find(kCommandNames, json["command"].view());
    json["command"].expect(command != kCommandNames.end(),
                           "plan, audit, history, drain, release, roll, turns or moves");
    json["nodes"].expect(json["nodes"].size() <= kMostAskedNodes, "a short list");
    const std::vector<std::string> nodes = json["nodes"].texts();
    plan::Question question{.id = json["id"].text(),
                            .command = static_cast<plan::Question::Command>(command - kCommandNames.begin()),
                            .nodes = {nodes.begin(), nodes.end()},
                            .config = json["config"] ? std::optional(json["config"].labels()) : std::nullopt};
    if (const Json selector = json["selector"]) {
      selector.expect(selector.view().size() <= kLongestSelector, "a short selector");
      question.selector = orThrow(model::parseSelector(selector.view()));
    }
    if (json["request"] || question.command == plan::Question::Command::Drain) {
      question.request = orThrow(kube::decodeRequest(json["request"].required().view()));
      json["request"].expect(question.request->reason.size() <= model::kLongestRequestReason,
                             "one with a short reason");
    }
    for (const char* name : {"policy", "after", "assume"})
      json[name].expect(json[name].view().size() <= kLongestName, "short");
    question.policy = json["policy"].text();
    question.after = json["after"].text();
    question.assume = json["assume"].text();
    return question;
  });
}

std::string encode(const plan::Answer& answer) {
  JsonWriter json = beginMessage(answer.id);
  if (!answer.refusal.empty()) return json.field("refusal", model::printable(answer.refusal, 600)).endObject().take();
  if (answer.work) return writeWorkAnswer(json, answer).endObject().take();
  json.field("partial", answer.partial);
  std::vector<std::string> notes;
  const auto noteLeftOut = [&](std::size_t count, std::string_view what) {
    if (count > 0) notes.push_back(fmt::format("the answer has no room for {} more of the {}", count, what));
  };
  writeWithin(json, "errors", answer.errors, kMostChangeBytes, writeText);
  if (answer.changes)
    noteLeftOut(writeWithin(json, "changes", *answer.changes, kMostChangeBytes, writeChange), "changes");
  if (!answer.rolls.empty())
    noteLeftOut(writeWithin(json, "forecasts", answer.rolls, json.text().size() + kMostNodeBytes, writeRollForecast),
                "forecasts");
  noteLeftOut(writeWithin(json, "nodes", answer.nodes, kMostListBytes, writeNodeForecast), "nodes");
  if (!answer.moves.empty()) noteLeftOut(writeWithin(json, "moves", answer.moves, kMostListBytes, writeMove), "nodes");
  if (!answer.standings.empty()) {
    noteLeftOut(writeWithin(json, "standings", answer.standings, kMostListBytes, writeStanding), "nodes");
  }
  json.beginObject("audit").field("nodes", answer.audit.nodes).field("drainable", answer.audit.drainable);
  if (const plan::Audit& audit = answer.audit; audit.nodes > 0) {
    const auto within = [&] { return json.text().size() + kMostAdviceBytes; };
    noteLeftOut(writeWithin(json, "suggestion", audit.suggestion, within(), writeSuggested), "suggested settings");
    noteLeftOut(writeWithin(json, "outages", audit.outages, within(), writeOutage), "outages");
    noteLeftOut(writeWithin(json, "outagesLeft", audit.outagesLeft, within(), writeOutage), "outages that are left");
    noteLeftOut(writeGangs(json, audit.gangs, json.text().size() + kMostAdviceBytes / 3), "gangs");
    writeWithin(json, "stuckNodes", audit.stuckNodes, json.text().size() + kMostAdviceBytes / 3, writeText);
  }
  noteLeftOut(writeWithin(json, "findings", answer.audit.findings, kMostListBytes, writeFinding), "findings");
  json.endObject();
  notes.insert(notes.end(), answer.notes.begin(), answer.notes.end());
  writeWithin(json, "notes", notes, kMostListBytes + kMostTextBytes, writeText);
  return json.endObject().take();
}

model::Result<plan::Answer> decodeAnswer(std::string_view text) {
  return kube::decodeText(std::string(text), [](const Json& json) {
    expectKnownVersion(json);
    if (json["work"]) return readWorkAnswer(json);
    const Json audit = json["audit"];
    return plan::Answer{
        .id = json["id"].text(),
        .refusal = json["refusal"].text(),
        .errors = json["errors"].texts(),
        .partial = json["partial"].flag(),
        .notes = json["notes"].texts(),
        .nodes = json["nodes"].map(readNodeForecast),
        .changes = json["changes"] ? std::optional(json["changes"].map(readChange)) : std::nullopt,
        .audit = {readCount(audit["nodes"]), readCount(audit["drainable"]), audit["findings"].map(readFinding),
                  audit["outages"].map(readOutage), audit["suggestion"].map(readSuggested),
                  audit["outagesLeft"].map(readOutage), audit["stuckNodes"].texts(), audit["gangs"].map(readGang)},
        .standings = json["standings"].map(readStanding),
        .rolls = json["forecasts"].map(readRollForecast),
        .moves = json["moves"].map(readMove)};
  });
}

std::string idOfQuestion(std::string_view text) {
  if (text.size() > kMostQuestionBytes) return {};
  const auto id = kube::decodeText(std::string(text), [](const Json& json) { return json["id"].text(); });
  return id && model::isDnsLabel(*id) ? *id : "";
}

bool isAnswerTo(std::string_view answer, std::string_view id) {
  return answer.starts_with(beginMessage(id).text());
}

}  // namespace draino::status
