// Reads and writes the versions, times and counts inside stored annotations.
#pragma once

#include <fmt/format.h>

#include <map>
#include <string>

#include "draino/kube/json.hpp"
#include "draino/kube/json_writer.hpp"

/// What the formats of the service's annotations share. The readers throw Malformed.
namespace draino::kube {

inline constexpr int kFormatVersion = 1;

inline void checkFormatVersion(const Json& root) {
  const std::int64_t version = root["version"].required().integer();
  if (version == kFormatVersion) return;
  throw Malformed(fmt::format("version {} is not known: this release reads version {}", version, kFormatVersion));
}

inline model::WallTime storedTime(const Json& value) {
  const auto time = value.time();
  // An offset can push a time out of the years that can be written back.
  value.expect(time && model::parseTimestamp(model::formatTimestamp(*time)), "an RFC 3339 time");
  return *time;
}

inline std::optional<model::WallTime> storedTimeIfAny(const Json& value) {
  return value ? std::optional(storedTime(value)) : std::nullopt;
}

inline void writeTime(JsonWriter& json, std::string_view name, std::optional<model::WallTime> time) {
  if (time) json.field(name, model::formatPreciseTimestamp(*time));
}

template <class Value>
void writeIfSet(JsonWriter& json, std::string_view name, const Value& value) {
  if (value != Value()) json.field(name, value);
}

inline model::Error largerThan(std::size_t bytes) {
  return {fmt::format("it is larger than {} KiB", bytes / 1024)};
}

inline int storedCount(const Json& value, int fallback) {
  const int count = value.int32(fallback);
  value.expect(count >= 0 && count <= 1'000'000'000, "a count");
  return count;
}

inline model::Duration storedDuration(const Json& value) {
  const auto wait = model::parseDuration(value.view());
  value.expect(static_cast<bool>(wait), "a duration");
  return *wait;
}

inline void writeTimes(JsonWriter& json, std::string_view name, const std::map<std::string, model::WallTime>& times) {
  json.beginObject(name);
  for (const auto& [key, time] : times) json.field(key, model::formatPreciseTimestamp(time));
  json.endObject();
}

inline std::map<std::string, model::WallTime> storedTimes(const Json& value) {
  std::map<std::string, model::WallTime> times;
  value.forEachMember([&](std::string_view key, const Json& time) { times.emplace(key, storedTime(time)); });
  return times;
}

}  // namespace draino::kube
