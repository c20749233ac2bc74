#include "draino/status/question.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "draino/kube/json.hpp"
#include "draino/kube/json_writer.hpp"
#include "draino/model/selector.hpp"
#include "draino/model/text.hpp"
#include "stored_parts.hpp"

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
  writeWithin(json, "triggers", report.triggers, json.text().size() + 1024, writeText);
  json.field("morePods", node.morePods + writeWithin(json, "pods", node.pods, kMostNodeBytes, writePodForecast));
  json.endObject();
}

plan::NodeForecast readNodeForecast(const Json& json) {
  using capacity::Verdict;
  using plan::Action;
  const auto* const why = std::ranges::find(drain::kReasons, json["why"].view(), &drain::ReasonInfo::word);
  return {
      .report = {.name = json["name"].text(),
                 .policy = json["policy"].text(),
                 .reason = {why == drain::kReasons.end() ? drain::Why::Writing : why->why},
                 .triggers = json["triggers"].texts()},
      .action = readWord(json["action"], {Action::None, Action::Drain, Action::Cordon, Action::Hold, Action::Uncordon}),
      .reason = json["reason"].text(),
      .cordons = json["cordons"].flag(),
      .fits = readWord(json["fits"], {Verdict::Unknown, Verdict::Yes, Verdict::No}),
      .obstacle = json["obstacle"].text(),
      .goesAhead = json["goesAhead"].flag(),
      .pods = json["pods"].map(readPodForecast),
      .morePods = readCount(json["morePods"])};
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
  json.field("command", std::string_view(question.command == plan::Question::Command::Audit ? "audit" : "plan"));
  if (!question.nodes.empty()) json.array("nodes", question.nodes);
  if (question.config) json.object("config", *question.config);
  return json.endObject().take();
}

model::Result<plan::Question> decodeQuestion(std::string_view text) {
  if (text.size() > kMostQuestionBytes) return model::Error{"it is too large"};
  return kube::decodeText(std::string(text), [](const Json& json) {
    expectKnownVersion(json);
    const std::string_view command = json["command"].view();
    json["command"].expect(command == "plan" || command == "audit", "plan or audit");
    json["nodes"].expect(json["nodes"].size() <= kMostAskedNodes, "a short list");
    const std::vector<std::string> nodes = json["nodes"].texts();
    return plan::Question{.id = json["id"].text(),
                          .command = command == "plan" ? plan::Question::Command::Plan : plan::Question::Command::Audit,
                          .nodes = {nodes.begin(), nodes.end()},
                          .config = json["config"] ? std::optional(json["config"].labels()) : std::nullopt};
  });
}

std::string encode(const plan::Answer& answer) {
  JsonWriter json = beginMessage(answer.id);
  if (!answer.refusal.empty()) return json.field("refusal", model::printable(answer.refusal, 600)).endObject().take();
  json.field("partial", answer.partial);
  std::vector<std::string> notes;
  const auto noteLeftOut = [&](std::size_t count, std::string_view what) {
    if (count > 0) notes.push_back(fmt::format("the answer has no room for {} more of the {}", count, what));
  };
  writeWithin(json, "errors", answer.errors, kMostChangeBytes, writeText);
  if (answer.changes)
    noteLeftOut(writeWithin(json, "changes", *answer.changes, kMostChangeBytes, writeChange), "changes");
  noteLeftOut(writeWithin(json, "nodes", answer.nodes, kMostListBytes, writeNodeForecast), "nodes");
  json.beginObject("audit").field("nodes", answer.audit.nodes).field("drainable", answer.audit.drainable);
  noteLeftOut(writeWithin(json, "findings", answer.audit.findings, kMostListBytes, writeFinding), "findings");
  json.endObject();
  notes.insert(notes.end(), answer.notes.begin(), answer.notes.end());
  writeWithin(json, "notes", notes, kMostListBytes + kMostTextBytes, writeText);
  return json.endObject().take();
}

model::Result<plan::Answer> decodeAnswer(std::string_view text) {
  return kube::decodeText(std::string(text), [](const Json& json) {
    expectKnownVersion(json);
    const Json audit = json["audit"];
    return plan::Answer{
        .id = json["id"].text(),
        .refusal = json["refusal"].text(),
        .errors = json["errors"].texts(),
        .partial = json["partial"].flag(),
        .notes = json["notes"].texts(),
        .nodes = json["nodes"].map(readNodeForecast),
        .changes = json["changes"] ? std::optional(json["changes"].map(readChange)) : std::nullopt,
        .audit = {readCount(audit["nodes"]), readCount(audit["drainable"]), audit["findings"].map(readFinding)}};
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
