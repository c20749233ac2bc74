#include "record.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "draino/kube/json_writer.hpp"
#include "json.hpp"

namespace draino::sim {
namespace {

WallTime timeOf(const std::string& text) {
  const auto time = model::parseTimestamp(text);
  if (!time) throw std::runtime_error("the service has stored a bad time: " + text);
  return *time;
}

/// The words are in the enum's order.
template <class Enum>
Enum wordOf(const std::string& word, std::initializer_list<std::string_view> words) {
  const auto* found = std::ranges::find(words, word);
  if (found == words.end()) throw std::runtime_error("the service has stored an unknown word: " + word);
  return static_cast<Enum>(found - words.begin());
}

std::vector<std::string> textsAt(const rapidjson::Value& root, Path path) {
  std::vector<std::string> texts;
  for (const rapidjson::Value& each : itemsAt(root, path)) texts.emplace_back(each.GetString());
  return texts;
}

std::map<std::string, WallTime> timesAt(const rapidjson::Value& root, Path path) {
  std::map<std::string, WallTime> times;
  if (const rapidjson::Value* object = valueAt(root, path)) {
    for (const auto& member : membersOf(*object)) times[member.name.GetString()] = timeOf(member.value.GetString());
  }
  return times;
}

int countAt(const rapidjson::Value& root, Path path) {
  const rapidjson::Value* value = valueAt(root, path);
  return value == nullptr ? 0 : value->GetInt();
}

Turn readTurn(const rapidjson::Value& json) {
  return {textAt(json, {"installation"}).substr(textAt(json, {"installation"}).find('/') + 1),
          textAt(json, {"policy"}),
          wordOf<TurnStage>(textAt(json, {"stage"}),
                            {"taken", "acting", "settling", "done", "failed", "skipped", "postponed"}),
          timeOf(textAt(json, {"startedAt"})),
          textsAt(json, {"work"}),
          textsAt(json, {"actions"}),
          textAt(json, {"cause"}),
          json.HasMember("workedAt"),
          flagAt(json, {"halts"}),
          flagAt(json, {"canary"}),
          flagAt(json, {"excused"}),
          countAt(json, {"timesUnwell"}),
          countAt(json, {"timesPostponed"}),
          json.HasMember("before"),
          json.HasMember("workloads"),
          timeOf(textAt(json, {json.HasMember("endedAt") ? "endedAt" : "startedAt"}))};
}

}  // namespace

std::string Turn::failureId(const std::string& nodeUid) const {
  return fmt::format("{}-{:x}-{}{}", nodeUid, startedAt.time_since_epoch().count(), timesUnwell, worked ? "" : "a");
}

std::string RollControl::text() const {
  if (damaged) return kDamage;
  kube::JsonWriter json;
  json.beginObject()
      .field("version", 1)
      .beginArray("policies")
      .beginObject()
      .field("policy", policy)
      .field("roll", roll);
  json.field("paused", paused).array("ignoredNamespaces", ignoredNamespaces).endObject().endArray();
  return json.array("excused", excused).endObject().take();
}

std::vector<Turn> readTurns(const std::string& text) {
  const rapidjson::Document json = parseJson(text);
  std::vector<Turn> turns;
  for (const rapidjson::Value& each : itemsAt(json, {"turns"})) turns.push_back(readTurn(each));
  return turns;
}

StoredTurns readStoredTurns(const std::string& handover) {
  const rapidjson::Document json = parseJson(handover);
  StoredTurns stored{.controlPlaneNodes = countAt(json, {"controlPlaneNodes"})};
  for (const rapidjson::Value& each : itemsAt(json, {"turns"}))
    stored.turns.emplace(textAt(each, {"uid"}), readTurn(each));
  return stored;
}

std::string DrainRequest::text() const {
  const auto field = [](const char* key, const std::string& value) {
    return value.empty() ? "" : fmt::format(R"(,"{}":"{}")", key, value);
  };
  return fmt::format(R"({{"reason":"test"{}{}{}}})", field("id", id), field("then", then), field("namespace", ns));
}

std::optional<Record> readRecord(const std::string& text) {
  if (text.empty()) return std::nullopt;
  const rapidjson::Document json = parseJson(text);
  Record record{.installation = textAt(json, {"installation"}),
                .policy = textAt(json, {"policy"}),
                .state = wordOf<State>(textAt(json, {"state"}),
                                       {"cordoned", "draining", "blocked", "drained", "incomplete", "overridden"}),
                .step = textAt(json, {"step"}),
                .ownCordon = flagAt(json, {"ownCordon"}),
                .adopted = flagAt(json, {"adopted"}),
                .planned = flagAt(json, {"planned"}),
                .quarantined = flagAt(json, {"quarantined"}),
                .cordonedAt = timeOf(textAt(json, {"cordonedAt"})),
                .otherPolicies = textsAt(json, {"otherPolicies"}),
                .work = textsAt(json, {"work"}),
                .askedAt = timesAt(json, {"askedAt"}),
                .quarantinedFor = textAt(json, {"quarantinedFor"}),
                .notice = json.HasMember("notice")};
  if (json.HasMember("drainStartedAt")) record.drainStartedAt = timeOf(textAt(json, {"drainStartedAt"}));
  if (const rapidjson::Value* repair = valueAt(json, {"repair"})) {
    record.repair = {
        textsAt(*repair, {"actions"}),
        wordOf<RepairStage>(textAt(*repair, {"stage"}), {"running", "withdrawn", "escalating", "succeeded", "failed"}),
        textAt(*repair, {"bootID"})};
  }
  return record;
}

std::optional<DrainRequest> readRequest(const std::string& text) {
  if (text.empty()) return std::nullopt;
  const rapidjson::Document json = parseJson(text);
  if (!json.IsObject()) throw std::runtime_error("the service has stored a bad request: " + text);
  return DrainRequest{textAt(json, {"id"}), textAt(json, {"then"}), textAt(json, {"namespace"})};
}

std::map<std::string, WallTime> readDone(const std::string& text) {
  return timesAt(parseJson(text), {"work"});
}

}  // namespace draino::sim
