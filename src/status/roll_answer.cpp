#include "roll_answer.hpp"

#include <algorithm>

#include "stored_parts.hpp"

namespace draino::status {
namespace {

constexpr std::size_t kMostAnsweredWaves = 20;
constexpr std::size_t kMostAnsweredRollBytes = std::size_t{9} * 1024;

model::Duration readMilliseconds(const kube::Json& json) {
  return std::min<model::Duration>(model::Duration(readCount(json)), std::chrono::years(100));
}

plan::WaveForecast readWaveForecast(const kube::Json& json) {
  return {json["name"].text(), json["canary"].flag(), readCount(json["nodes"]), readMilliseconds(json["from"]),
          readMilliseconds(json["until"])};
}

}  // namespace

void writeRollForecast(kube::JsonWriter& json, const plan::RollForecast& roll) {
  json.beginObject().field("policy", roll.policy).field("nodes", roll.nodes).field("milliseconds", roll.takes.count());
  if (roll.finishesAt) json.field("finishesAt", model::formatTimestamp(*roll.finishesAt));
  if (roll.finishBy) json.field("finishBy", model::formatTimestamp(*roll.finishBy));
  json.field("limitedBy", roll.limitedBy).field("limitedIn", roll.limitedIn).field("raisedTo", roll.raisedTo);
  json.field("gain", roll.gain.count())
      .field("times", roll.times)
      .field("estimated", roll.estimated)
      .beginArray("waves");
  for (const plan::WaveForecast& wave : plan::atMost(roll.waves, kMostAnsweredWaves)) {
    json.beginObject().field("name", wave.name).field("canary", wave.canary).field("nodes", wave.nodes);
    json.field("from", wave.from.count()).field("until", wave.until.count()).endObject();
  }
  json.endArray();
  writeGangs(json, roll.gangs, kMostAnsweredRollBytes / 2);
  json.beginArray("neverDrained");
  for (const std::string& node : roll.neverDrained) {
    if (json.text().size() < kMostAnsweredRollBytes) json.value(node);
  }
  json.endArray().endObject();
}

plan::RollForecast readRollForecast(const kube::Json& json) {
  return {.policy = json["policy"].text(),
          .nodes = readCount(json["nodes"]),
          .takes = readMilliseconds(json["milliseconds"]),
          .finishesAt = json["finishesAt"].time(),
          .finishBy = json["finishBy"].time(),
          .waves = json["waves"].map(readWaveForecast),
          .neverDrained = json["neverDrained"].texts(),
          .gangs = json["gangs"].map(readGang),
          .limitedBy = json["limitedBy"].text(),
          .limitedIn = json["limitedIn"].text(),
          .raisedTo = json["raisedTo"].text(),
          .gain = readMilliseconds(json["gain"]),
          .times = json["times"].text(),
          .estimated = json["estimated"].flag()};
}

}  // namespace draino::status
